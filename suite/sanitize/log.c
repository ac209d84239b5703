#include "sanitize/log.h"

#include <string.h>

#define PREFIX "========="
#define BANNER "COMPUTE-SANITIZER"
#define SUMMARY "^(?:ERROR|RACECHECK) SUMMARY: "
#define CLEAN_SUMMARY SUMMARY "0 (?:errors|hazards displayed \\(0 errors, 0 warnings\\))$"
#define RACE "^(?:\\w+: )?(?:\\(.*?\\) )?Race reported between (\\w+) access at (.+)$"
#define RACE_PARTNER "^and (\\w+) access at (.+?)(?: \\[[\\d,]+ hazards?\\])?(?: \\(inv.*\\))?$"
#define PROGRAM_FAILED "^(?:Error: )?Target application returned an error$"

enum { LONGEST_QUOTE = 200 };

const char *const sanitizer_tool_names[TOOLS] = {"memcheck", "racecheck"};

struct site {
    char *function;
    char *line; /* "file.cu:12", or empty */
};

struct reader {
    struct sanitizer_log log;
    bool has_banner, has_summary, counts_none;
};

/* The whole match and its groups, or null. */
static char **match(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Without its result, parameters and template arguments, which tuning changes. A lambda goes by the
 * function around it. */
static char *bare_name(const char *signature) {
    g_autoptr(GString) outside = g_string_new(NULL), named = g_string_new(signature);
    int depth = 0;
    g_string_replace(named, "<unnamed>::", "", 0);
    g_string_replace(named, "(anonymous namespace)::", "", 0);
    for (const char *at = named->str; *at; at++) {
        depth += *at == '<' || *at == '(' || *at == '[';
        if (depth == 0)
            g_string_append_c(outside, *at);
        depth -= depth && (*at == '>' || *at == ')' || *at == ']');
    }
    const char *lambda = strstr(outside->str, "::::");
    if (lambda)
        g_string_truncate(outside, lambda - outside->str);
    g_auto(GStrv) name = match("(\\w[\\w:~]*)\\W*?(?: const)? *$", outside->str);
    return g_strdup(name ? name[1] : signature);
}

/* Newer releases write "FUNCTION+0x10 in FILE:12", and older ones "0x10 in FILE:12:FUNCTION". */
static struct site site_of(const char *text) {
    g_auto(GStrv) newer = match("^(.+)\\+0x[[:xdigit:]]+(?: in (?:.*/)?(.+:\\d+))?", text);
    g_auto(GStrv) older =
        match("^(?:0x[[:xdigit:]]+ in )?(?:(?:[^:]*/)?([^:/]+:\\d+):)?(.+)$", text);
    if (newer)
        return (struct site){bare_name(newer[1]), g_strdup(newer[2] ? newer[2] : "")};
    return (struct site){bare_name(older ? older[2] : "?"), g_strdup(older ? older[1] : "")};
}

static void site_clear(struct site *site) {
    g_free(site->function);
    g_free(site->line);
}

typedef struct site Site;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

static char *describe_site(const struct site *site) {
    return g_strconcat(site->function, *site->line ? " at " : NULL, site->line, NULL);
}

static void defect_clear(void *data) {
    struct defect *defect = data;
    g_free(defect->text);
    g_free(defect->identity);
    g_free(defect->lines);
    g_free(defect->kind);
    g_free(defect->function);
}

struct sanitizer_log sanitizer_log_new(void) {
    struct sanitizer_log log = {.defects = g_array_new(FALSE, FALSE, sizeof(struct defect))};
    g_array_set_clear_func(log.defects, defect_clear);
    return log;
}

void sanitizer_log_add(struct sanitizer_log *log, const struct defect *defect) {
    for (size_t i = 0; i < log->defects->len; i++)
        if (g_str_equal(sanitizer_log_defect(log, i)->text, defect->text))
            return;
    struct defect copy = {g_strdup(defect->text), g_strdup(defect->identity),
                          g_strdup(defect->lines), g_strdup(defect->kind),
                          g_strdup(defect->function)};
    g_array_append_val(log->defects, copy);
}

/* Takes the defect. */
static void add_defect(struct reader *reader, struct defect defect) {
    sanitizer_log_add(&reader->log, &defect);
    defect_clear(&defect);
}

static GString *add_line(GString *lines, const struct site *site) {
    g_string_append_printf(lines, "%s%s", site->line, *site->line ? "\n" : "");
    return lines;
}

static void doubt_line(struct reader *reader, const char *line) {
    if (!reader->log.doubt)
        reader->log.doubt = g_strdup_printf("it said \"%.*s\"", LONGEST_QUOTE, line);
}

/* Either access may be named first, so they are put in order. */
static void add_race(struct reader *reader, char **one, char **other) {
    g_auto(Site) first = site_of(one[2]), second = site_of(other[2]);
    g_autofree char *first_kind = g_ascii_strdown(one[1], -1), *first_place = describe_site(&first),
                    *second_kind = g_ascii_strdown(other[1], -1),
                    *second_place = describe_site(&second);
    int order = strcmp(first_kind, second_kind);
    if ((order ? order : strcmp(second_place, first_place)) < 0) {
        add_race(reader, other, one);
        return;
    }
    add_defect(reader,
               (struct defect){
                   g_strdup_printf("a %s in %s races with a %s in %s", first_kind, first_place,
                                   second_kind, second_place),
                   g_strjoin(" ", first_kind, first.function, second_kind, second.function, NULL),
                   g_string_free(add_line(add_line(g_string_new(NULL), &first), &second), FALSE),
                   g_strdup("a race in shared memory"), g_strdup(first.function)});
}

static void read_race(struct reader *reader, char **race, char **details) {
    if (!*details)
        add_race(reader, race, (char *[]){"", "second access", race[2]});
    for (; *details; details++) {
        g_auto(GStrv) partner = match(RACE_PARTNER, *details);
        add_race(reader, race, partner ? partner : (char *[]){"", "second access", race[2]});
    }
}

/* What follows the lead in the last of the details that has it, or null. */
static const char *last_after(char **details, const char *lead) {
    const char *found = NULL;
    for (; *details; details++)
        if (g_str_has_prefix(*details, lead))
            found = *details + strlen(lead) + strspn(*details + strlen(lead), " ");
    return found;
}

/* Every caller is named, since the access itself may lie in a toolkit header, as __ldg does. The
 * last is the kernel. The size of an access is the compiler's choice, so it is no part of the
 * identity. */
static void read_fault(struct reader *reader, const char *heading, char **details) {
    const char *at = last_after(details, "at ");
    g_auto(Site) site = site_of(at ? at : "?");
    g_autofree char *place = describe_site(&site), *outermost = g_strdup(site.function);
    GString *text = g_string_new(NULL), *lines = add_line(g_string_new(NULL), &site);
    g_string_printf(text, "%s in %s", heading, place);
    for (; *details; details++) {
        const char *frame = last_after((char *[]){*details, NULL}, "Device Frame:");
        if (!frame)
            continue;
        g_auto(Site) caller = site_of(frame);
        g_autofree char *caller_place = describe_site(&caller);
        if (!g_str_equal(caller.function, outermost))
            g_string_append_printf(text, ", called from %s", caller_place);
        add_line(lines, &caller);
        g_free(outermost);
        outermost = g_strdup(caller.function);
    }
    g_auto(GStrv) kind = g_strsplit(heading, " of size ", 2);
    add_defect(reader, (struct defect){g_string_free(text, FALSE),
                                       g_strjoin(" ", kind[0], site.function, outermost, NULL),
                                       g_string_free(lines, FALSE), g_strdup(heading),
                                       g_strdup(outermost)});
}

static void read_summary(struct reader *reader, const char *heading) {
    if (reader->has_summary)
        doubt_line(reader, heading); /* it counts the errors that were not printed */
    reader->counts_none = !reader->has_summary && matches(CLEAN_SUMMARY, heading);
    reader->has_summary = true;
}

static void read_record(struct reader *reader, const char *heading, char **details) {
    g_auto(GStrv) race = match(RACE, heading);
    bool is_remark = matches("^$|^Internal |Warning", heading);
    if (race)
        read_race(reader, race, details);
    else if (!is_remark && (last_after(details, "at ") || g_str_has_prefix(heading, "Invalid __")))
        read_fault(reader, heading, details);
    else if (!*details && g_str_equal(heading, BANNER))
        reader->has_banner = true;
    else if (!*details && matches(SUMMARY, heading))
        read_summary(reader, heading);
    else if (!*details && matches(PROGRAM_FAILED, heading))
        reader->log.program_failed = true;
    else if (*heading || *details)
        doubt_line(reader, *heading ? heading : *details);
}

/* A record is a heading, and the indented lines below it. */
static void read_records(struct reader *reader, char **lines) {
    g_autoptr(GPtrArray) details = g_ptr_array_new();
    const char *heading = "";
    for (;; lines++) {
        char *rest = *lines && g_str_has_prefix(*lines, PREFIX) ? *lines + strlen(PREFIX) : NULL;
        if (rest && g_str_has_prefix(g_strchomp(rest), "  ")) {
            g_ptr_array_add(details, g_strchug(rest));
        } else if (rest || !*lines) {
            g_ptr_array_add(details, NULL);
            read_record(reader, heading, (char **)details->pdata);
            g_ptr_array_set_size(details, 0);
            if (!rest)
                return;
            heading = g_strchug(rest);
        } else if (*g_strstrip(*lines)) {
            doubt_line(reader, *lines);
        }
    }
}

struct sanitizer_log sanitizer_log_parse(const char *text) {
    struct reader reader = {.log = sanitizer_log_new()};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    read_records(&reader, lines);
    if (!reader.log.doubt && !(reader.has_banner && reader.has_summary))
        reader.log.doubt = g_strdup("its report is missing or cut short");
    if (!reader.log.doubt && !reader.counts_none && reader.log.defects->len == 0)
        reader.log.doubt = g_strdup("its summary counts errors that it does not describe");
    return reader.log;
}

void sanitizer_log_clear(struct sanitizer_log *log) {
    g_clear_pointer(&log->defects, g_array_unref);
    g_clear_pointer(&log->doubt, g_free);
}
