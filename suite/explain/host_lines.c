/* Which sites a finding names, and in what words. */
#include "explain/host.h"

#include "explain/lines.h"
#include "util/git.h"
#include "util/text.h"

#include <math.h>

enum { MOST_SITES = 5 };
/* Of the finding's rise. Idle time differs from run to run, and the others do not. */
#define LEAST_SHARE 0.1
#define LEAST_IDLE_SHARE 0.25
#define LEAST_IDLE_FACTOR 2
#define NATIVE_SOURCES "\\.(c|cc|cpp|cxx|cu|cuh|h|hpp)$"
#define NOT_COMMENTED "^(?:(?!//|#).)*"

static const struct wording {
    const char *cause;
    enum measure measure;
    const char *counted;
    const char *calls; /* how it is written in C++ */
} wordings[] = {
    [DEED_WAIT] = {"a wait for the GPU", MEASURE_WAITS, "waits", "cu\\w*(Synchronize|Memcpy)"},
    [DEED_FREE] = {"freeing memory, which waits for the GPU", MEASURE_WAITS, "waits", "cu\\w*Free"},
    [DEED_ALLOCATE] = {"an allocation from CUDA", MEASURE_ALLOCATIONS, "allocations",
                       "cu\\w*(Malloc|MemAlloc)"},
    [DEED_HOLD] = {"more memory is allocated here and held at the peak", MEASURE_MEMORY, NULL,
                   "cu\\w*(Malloc|MemAlloc)"},
    [DEED_IDLE] = {"the GPU idles before the work launched here", MEASURE_ELAPSED, NULL, NULL},
};

bool host_loses(const struct judged_case *judged, enum measure measure) {
    const struct judged_measure *weighed = &judged->measures[measure];
    return weighed->is_judged && weighed->ruling.status != EXIT_PASSED &&
           host_rise(judged, measure) > 0;
}

double host_rise(const struct judged_case *judged, enum measure measure) {
    const struct case_result *base = judged->measures[measure].base;
    return base ? case_median(judged->candidate, measure) - case_median(base, measure) : 0;
}

static void keep(const struct inquiry *inquiry, const struct caller *place,
                 struct source_line line) {
    line.file = place->file;
    line.number = place->line;
    line.within = place->function;
    lines_keep(inquiry->comparison, inquiry->judged, inquiry->root, line);
}

/* Zero unless the edit has exactly one. */
static struct caller find_added_call(const struct inquiry *inquiry, const char *calls) {
    g_auto(GStrv) changed =
        inquiry->commit ? git_changed_paths(inquiry->root, inquiry->commit, ".") : NULL;
    g_autofree char *pattern = g_strconcat(NOT_COMMENTED "\\b", calls, NULL);
    struct caller added = {0};
    int count = 0;
    for (char **printed = changed; printed && *printed; printed++) {
        g_autofree char *file = git_unquote(*printed);
        int found =
            g_regex_match_simple(NATIVE_SOURCES, file, G_REGEX_RAW, 0)
                ? line_map_find_added(inquiry->map, g_intern_string(file), pattern, &added.line)
                : 0;
        added.file = found ? g_intern_string(file) : added.file;
        count += found;
    }
    return count == 1 ? added : (struct caller){0};
}

/* The edit may show the line that the binary does not. */
static void keep_unplaced(const struct inquiry *inquiry, const struct caller *place, enum deed deed,
                          struct source_line line) {
    g_autofree char *verdict = line_verdict(&line);
    g_autofree char *text = g_strdup_printf("%s%s%s: %s; compile it with -g to see the line",
                                            place->function ? place->function : "",
                                            place->function ? " in " : "", place->file, verdict);
    json_array_append_new(inquiry->unplaced, text_to_json(text));
    struct caller added =
        wordings[deed].calls ? find_added_call(inquiry, wordings[deed].calls) : (struct caller){0};
    if (added.file)
        keep(inquiry, &added, (struct source_line){.cause = line.cause, .measure = line.measure});
}

/* The variable that a line of the candidate assigns to, or null. */
static char *find_variable(const struct inquiry *inquiry, const struct caller *place) {
    g_autofree char *code = lines_read_code(
        inquiry->root, &(struct source_line){.file = place->file, .number = place->line});
    g_auto(GStrv) parts =
        g_regex_split_simple("^[^=(]*?(\\w+) *=(?!=)", code ? code : "", G_REGEX_RAW, 0);
    return *parts ? g_strdup(parts[1]) : NULL;
}

/* What keeps memory makes no call that a trace could see. */
static void guess_keeper(const struct inquiry *inquiry, const struct caller *place) {
    g_autofree char *variable = find_variable(inquiry, place);
    if (!variable)
        return;
    g_autofree char *pattern = g_strconcat(NOT_COMMENTED "\\b", variable, "\\b", NULL);
    g_autofree char *cause = g_strdup_printf("keeps `%s` of line %d alive", variable, place->line);
    struct caller added = {.file = place->file};
    if (line_map_find_added(inquiry->map, place->file, pattern, &added.line) == 1 &&
        added.line != place->line)
        keep(inquiry, &added, (struct source_line){.cause = cause, .measure = MEASURE_MEMORY});
}

/* It holds more, and that is not because it allocates more. */
static bool is_kept_longer(const struct site *site) {
    return site->asides[0] && site->asides[1] <= (1 + LEAST_SHARE) * site->asides[0];
}

static bool is_measured(const struct inquiry *inquiry, const struct site *site, enum deed deed) {
    if (deed == DEED_IDLE &&
        (inquiry->is_stretched || 2 * site->asides[1] > site->amounts[1] - site->amounts[0]))
        return false;
    return !inquiry->lacks_stacks && !site->is_doubtful &&
           !(deed == DEED_HOLD && inquiry->hides_memory_use);
}

static void name_site(const struct inquiry *inquiry, const struct site *site, enum deed deed) {
    const struct wording *wording = &wordings[deed];
    bool is_kept = deed == DEED_HOLD && is_kept_longer(site);
    g_autofree char *cause = g_strconcat(
        is_kept ? "memory allocated here is kept, and held at the peak" : wording->cause,
        site->caller.is_borrowed ? " (by another thread, while the main one is here)" : NULL, NULL);
    struct source_line line = {.cause = cause,
                               .is_measured = is_measured(inquiry, site, deed),
                               .before = site->amounts[0],
                               .after = site->amounts[1],
                               .unit = measure_kinds[wording->measure].unit,
                               .counted = wording->counted,
                               .measure = wording->measure,
                               .share = fmin(1, (site->amounts[1] - site->amounts[0]) /
                                                    host_rise(inquiry->judged, wording->measure))};
    if (site->caller.line)
        keep(inquiry, &site->caller, line);
    if (!site->caller.line || site->unplaced.file)
        keep_unplaced(inquiry, site->caller.line ? &site->unplaced : &site->caller, deed, line);
    else if (is_kept)
        guess_keeper(inquiry, &site->caller);
}

static GArray *find_sites(const struct inquiry *inquiry, enum deed deed) {
    double rise = host_rise(inquiry->judged, wordings[deed].measure);
    double least = rise * (deed == DEED_IDLE ? LEAST_IDLE_SHARE : LEAST_SHARE);
    return sites_that_grew(inquiry->sides, deed, rise > 0 ? least : INFINITY, inquiry->map);
}

static void name_sites(struct inquiry *inquiry, enum deed deed) {
    g_autoptr(GArray) sites = find_sites(inquiry, deed);
    ARRAY_FOREACH (struct site, site, sites)
        if ((deed != DEED_IDLE || site->amounts[1] >= LEAST_IDLE_FACTOR * site->amounts[0]) &&
            inquiry->named++ < MOST_SITES)
            name_site(inquiry, site, deed);
}

/* Allocations that are never freed are start-up's, or a pool's. A wait leaves the device idle
 * before whatever comes next, which is not to blame. */
static void name_stalls(struct inquiry *inquiry) {
    g_autoptr(GArray) frees = find_sites(inquiry, DEED_FREE);
    size_t named = inquiry->named;
    name_sites(inquiry, DEED_WAIT);
    if (frees->len) {
        name_sites(inquiry, DEED_ALLOCATE);
        name_sites(inquiry, DEED_FREE);
    }
    if (inquiry->named == named && host_loses(inquiry->judged, MEASURE_ELAPSED))
        name_sites(inquiry, DEED_IDLE);
}

/* An allocation in a loop raises the peak too, but that is the least of it. */
void host_name_sites(struct inquiry *inquiry) {
    const struct judged_case *judged = inquiry->judged;
    bool memory_leads =
        judged->lead->measure == MEASURE_MEMORY && !host_loses(judged, MEASURE_WAITS);
    if (memory_leads)
        name_sites(inquiry, DEED_HOLD);
    if (host_loses(judged, MEASURE_WAITS) || judged->lead->measure == MEASURE_ELAPSED)
        name_stalls(inquiry);
    if (!memory_leads && host_loses(judged, MEASURE_MEMORY))
        name_sites(inquiry, DEED_HOLD);
}
