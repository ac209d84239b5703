/* A comparison in Markdown, for a pull-request comment or a job summary. */
#include "report/charts.h"
#include "report/escape.h"
#include "report/figures.h"
#include "report/report.h"
#include "util/text.h"

/* Where each part must end, in bytes. A comment holds 65,536 characters. The last ceiling leaves
 * room for the closing lines, and for what a workflow adds to a summary of 60,000. */
enum {
    EDITS_CEILING = 12000,
    NOTES_CEILING = 20000,
    OPEN_CEILING = 38000,
    FOLDED_CEILING = 52000,
    LAST_CEILING = 59000
};
enum { MOST_OPEN_CASES = 10, MOST_OPEN_CHARTS = 3, LONGEST_URL = 500 };

#define URL_VARIABLE "KERNELGATE_REPORT_URL"

struct summary {
    const struct contents *contents;
    GString *text;
    char *url; /* of the published report folder, or null */
};

/* Takes back all since `start` if the text has passed the ceiling. */
static bool fits(GString *text, size_t start, size_t ceiling) {
    if (text->len <= ceiling)
        return true;
    g_string_truncate(text, start);
    return false;
}

static void say_left_out(GString *text, size_t count, const char *what) {
    if (count)
        g_string_append_printf(text, "\n%zu more %s%s: see `index.html` in the report.\n", count,
                               what, plural(count));
    g_string_append_c(text, '\n');
}

static void add_item(GString *text, const char *start, const char *sentence) {
    g_string_append(text, start);
    escape_markdown_prose(text, sentence);
    g_string_append_c(text, '\n');
}

static void add_list(GString *text, const GPtrArray *lines, size_t ceiling, const char *what) {
    size_t shown = 0;
    for (size_t start = text->len; shown < lines->len; shown++, start = text->len) {
        add_item(text, "- ", lines->pdata[shown]);
        if (!fits(text, start, ceiling))
            break;
    }
    if (lines->len)
        say_left_out(text, lines->len - shown, what);
}

static void add_link(const struct summary *summary, const char *start, const char *label,
                     const struct chart *chart, const char *end) {
    if (summary->url && chart->name && chart->has_png)
        g_string_append_printf(summary->text, "%s[%s](%s/" CHARTS_FOLDER "/%s.png)%s", start, label,
                               summary->url, chart->name, end);
}

static void take_cell(GString *text, char *cell) {
    g_string_append_printf(text, " %s |", cell ? cell : "");
    g_free(cell);
}

static char *name_cell(const char *name) {
    GString *cell = g_string_new(NULL);
    escape_markdown_code(cell, name);
    g_string_replace(cell, "|", "\\|", 0);
    return g_string_free(cell, FALSE);
}

static void add_row(const struct summary *summary, const struct row *row) {
    const struct judged_case *judged = row->judged;
    const char *bold = judged->status == EXIT_PASSED ? "" : "**";
    g_autofree char *verdict = figures_verdict(judged);
    g_autofree char *sparkline = contents_sparkline(summary->contents, row);
    GString *text = g_string_append_c(summary->text, '|');
    take_cell(text, name_cell(row->name));
    take_cell(text, g_strconcat(bold, verdict, bold, NULL));
    take_cell(text, figures_change(judged));
    take_cell(text, figures_time(judged->base));
    take_cell(text, figures_time(judged->candidate));
    g_string_append_printf(text, " %s", sparkline);
    add_link(summary, " ", "trend", &row->trend, "");
    add_link(summary, " ", "rounds", &row->rounds, "");
    g_string_append(text, " |\n");
}

static void add_explanation(const struct summary *summary, const struct row *row) {
    const struct judged_case *judged = row->judged;
    GString *text = summary->text;
    if (!*judged->reason && !judged->clues->len)
        return;
    g_string_append(text, "- ");
    escape_markdown_code(text, row->name);
    add_item(text, ": ", *judged->reason ? judged->reason : verdict_names[judged->verdict]);
    if (judged->excuse)
        add_item(text, "  - allowed: ", judged->excuse);
    for (size_t i = 0; i < judged->clues->len; i++)
        add_item(text, "  - ", judged->clues->pdata[i]);
    if (judged->rerun) {
        g_string_append(text, "  - rerun: ");
        escape_markdown_code(text, judged->rerun);
        g_string_append_c(text, '\n');
    }
}

typedef void row_writer(const struct summary *summary, const struct row *row);

/* Returns the first row that did not fit, or `end`. */
static size_t add_each(const struct summary *summary, row_writer *write, size_t begin, size_t end,
                       size_t ceiling) {
    for (; begin < end; begin++) {
        size_t start = summary->text->len;
        write(summary, &summary->contents->rows[begin]);
        if (!fits(summary->text, start, ceiling))
            break;
    }
    return begin;
}

/* The table leaves a third of the room for the reasons. Returns the first row not in it. */
static size_t add_cases(const struct summary *summary, size_t begin, size_t end, size_t ceiling) {
    GString *text = summary->text;
    g_string_append(text, "| Case | Verdict | Change, 95% interval | Base | New | Trend |\n"
                          "|:--|:--|:--|--:|--:|:--|\n");
    end = add_each(summary, add_row, begin, end, ceiling - (ceiling - text->len) / 3);
    g_string_append_c(text, '\n');
    say_left_out(text, end - add_each(summary, add_explanation, begin, end, ceiling), "reason");
    return end;
}

/* Those that fail the run, or would have, and those whose problem changed. */
static size_t count_open_cases(const struct contents *contents) {
    size_t count = 0;
    for (size_t i = 0; i < MIN(contents->row_count, MOST_OPEN_CASES); i++) {
        const struct judged_case *judged = contents->rows[i].judged;
        if (judged->status != EXIT_PASSED || judged->excuse ||
            (judged->verdict == VERDICT_NEW && judged->base))
            count = i + 1;
    }
    return count;
}

static void add_open_charts(const struct summary *summary, size_t open) {
    size_t shown = 0;
    for (size_t i = 0; i < open && shown < MOST_OPEN_CHARTS; i++) {
        const struct row *row = &summary->contents->rows[i];
        if (row->judged->compared) {
            add_link(summary, "!", row->trend.name ? "Trend" : "Rounds",
                     row->trend.name ? &row->trend : &row->rounds, "\n\n");
            shown++;
        }
    }
}

static void add_folded(const struct summary *summary, size_t first) {
    const struct contents *contents = summary->contents;
    size_t count = contents->row_count - first;
    g_autofree char *provenance = contents_provenance(contents);
    GString *text = summary->text;
    if (count) {
        g_string_append_printf(text, "<details><summary>%zu %scase%s</summary>\n\n", count,
                               first ? "more " : "", plural(count));
        size_t end = add_cases(summary, first, contents->row_count, FOLDED_CEILING);
        say_left_out(text, contents->row_count - end, "case");
    } else {
        g_string_append(text, "<details><summary>More</summary>\n\n");
    }
    add_link(summary, "!", "Change of each case", &contents->changes, "\n\n");
    add_link(summary, "", "All trends", &contents->overview, "\n\n");
    add_link(summary, "", "Share of the device's limits", &contents->limits, "\n\n");
    if (contents->comparison->status == EXIT_PASSED)
        add_list(text, contents->comparison->notes, LAST_CEILING, "note");
    add_list(text, contents->notes, LAST_CEILING, "note");
    size_t start = text->len;
    add_item(text, "Measured on ", provenance);
    fits(text, start, LAST_CEILING);
    g_string_append(text, "\n</details>\n");
}

static char *published_url(void) {
    const char *given = g_getenv(URL_VARIABLE);
    if (!given || !*given)
        return NULL;
    g_autofree char *url = g_uri_escape_string(given, ":/%@+=,", FALSE);
    if (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    if (g_regex_match_simple("^https?://[^?#]+$", given, 0, 0) && strlen(url) <= LONGEST_URL)
        return g_steal_pointer(&url);
    notice(URL_VARIABLE ": the summary links no charts; give a folder's http(s) URL of up to %d "
                        "characters, without ? or #",
           LONGEST_URL);
    return NULL;
}

void summary_render(const struct contents *contents, GString *output) {
    static const char *const signs[] = {"✅", "🔺", "⚠️", "❌"};
    const struct comparison *comparison = contents->comparison;
    g_autofree char *url = contents->folder ? published_url() : NULL;
    struct summary summary = {contents, output, url};
    if (comparison->gate_edits->len)
        g_string_append(output, "**Edits to the gate**\n\n");
    add_list(output, comparison->gate_edits, EDITS_CEILING, "edit");
    g_string_append_printf(output, "%s **kernelgate** · %s", signs[comparison->status],
                           comparison->summary);
    if (comparison->status != EXIT_PASSED)
        g_string_append_printf(output, " Exit status %d.", comparison->status);
    g_string_append(output, "\n\n");
    if (comparison->status != EXIT_PASSED)
        add_list(output, comparison->notes, NOTES_CEILING, "note");
    size_t open = count_open_cases(contents);
    if (open)
        open = add_cases(&summary, 0, open, OPEN_CEILING);
    add_open_charts(&summary, open);
    if (comparison->candidate)
        add_folded(&summary, open);
}

void markdown_render(const struct comparison *comparison, GString *output) {
    g_autoptr(Contents) contents = contents_new(comparison, NULL);
    summary_render(contents, output);
}
