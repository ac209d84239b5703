/* A comparison in Markdown, for a pull-request comment or a job summary. */
#include "explain/account.h"
#include "explain/assembly.h"
#include "explain/lines.h"
#include "report/charts.h"
#include "report/escape.h"
#include "report/figures.h"
#include "report/machines.h"
#include "report/names.h"
#include "report/pictures.h"
#include "report/report.h"
#include "report/rerun.h"
#include "report/sections.h"
#include "util/text.h"

/* Where each part must end, in bytes. A comment holds 65,536 characters. The last ceiling leaves
 * room for the closing lines, and for what a workflow adds to a summary of 60,000. */
enum {
    EDITS_CEILING = 12000,
    WARNINGS_CEILING = 17000,
    NOTES_CEILING = 20000,
    OPEN_CEILING = 36000,
    FOLDED_CEILING = 52000,
    LAST_CEILING = 59000
};
enum { MOST_OPEN_CASES = 25, MOST_OPEN_CHARTS = 3, LONGEST_URL = 500, LONGEST_COMMAND = 4000 };

#define URL_VARIABLE "KERNELGATE_REPORT_URL"
#define PAGE_VARIABLE "KERNELGATE_PAGE_URL"

struct summary {
    const struct contents *contents;
    GString *text;
    char *url;      /* of the published report folder, or null */
    char *page_url; /* of its index.html, or null */
    GPtrArray *explanations;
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
    escape_markdown_prose(text, sentence, NULL);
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

static char *code_cell(const char *text) {
    GString *cell = g_string_new(NULL);
    escape_markdown_code(cell, text);
    g_string_replace(cell, "|", "\\|", 0);
    return g_string_free(cell, FALSE);
}

static char *name_cell(const struct summary *summary, const char *name) {
    g_autofree char *code = code_cell(name), *fragment = name_fragment(name);
    return summary->page_url ? g_strdup_printf("[%s](%s%s)", code, summary->page_url, fragment)
                             : g_steal_pointer(&code);
}

static void add_row(const struct summary *summary, size_t index) {
    const struct row *row = &summary->contents->rows[index];
    const struct judged_case *judged = row->judged;
    const char *bold = judged->status == EXIT_PASSED ? "" : "**";
    g_autofree char *verdict = figures_verdict(judged);
    g_autofree char *sparkline = contents_sparkline(summary->contents, row);
    GString *text = g_string_append_c(summary->text, '|');
    take_cell(text, name_cell(summary, row->name));
    g_autofree char *surprise = figures_surprise(judged);
    take_cell(text, g_strconcat(bold, verdict, bold, surprise ? ": " : NULL, surprise, NULL));
    take_cell(text, figures_change(judged));
    take_cell(text, g_strdup(figures_basis(judged)));
    take_cell(text, figures_value(judged->base, judged->lead->measure));
    take_cell(text, figures_value(judged->candidate, judged->lead->measure));
    g_string_append_printf(text, " %s", sparkline);
    add_link(summary, " ", "trend", &row->trend, "");
    add_link(summary, " ", "rounds", &row->rounds, "");
    g_string_append(text, " |\n");
}

/* A diff is linked only where the page is published in its folder: elsewhere only charts are. */
static void add_clue(const struct summary *summary, const char *clue, const GPtrArray *names) {
    bool has_folder =
        summary->url && summary->page_url && g_str_has_prefix(summary->page_url, summary->url);
    const char *diff = has_folder ? assembly_diff_named(clue) : NULL;
    g_autofree char *words = g_strndup(clue, diff ? (size_t)(diff - clue) : strlen(clue));
    g_string_append(summary->text, "  - ");
    escape_markdown_prose(summary->text, words, names);
    if (diff)
        g_string_append_printf(summary->text, " [`%s`](%s/%s)", diff, summary->url, diff);
    g_string_append_c(summary->text, '\n');
}

static void add_source_lines(GString *text, const GArray *lines) {
    ARRAY_FOREACH (struct source_line, line, lines) {
        g_autofree char *place = g_strdup_printf("%s:%d", line->file, line->number);
        g_autofree char *verdict = line_verdict(line);
        g_string_append(text, "  - ");
        escape_markdown_code(text, place);
        add_item(text, ": ", verdict);
        if (line->code && *line->code) {
            g_string_append(text, "    - ");
            escape_markdown_code(text, line->code);
            g_string_append_c(text, '\n');
        }
    }
}

static void add_explanation(const struct summary *summary, const struct explanation *explanation) {
    const struct judged_case *first = explanation->cases->pdata[0];
    g_autoptr(GPtrArray) names = clues_names(first);
    g_autofree char *reason = pictures_from_report(explanation->reason);
    GString *text = g_string_append(summary->text, "- ");
    explanation_name_cases(explanation, G_MAXINT, text, escape_markdown_code);
    add_item(text, ": ", *reason ? reason : verdict_names[first->verdict]);
    if (explanation->excuse)
        add_item(text, "  - allowed: ", explanation->excuse);
    for (size_t i = 0; i < explanation->clues->len; i++)
        if (lines_lead_with(first, explanation->clues->pdata[i]))
            add_source_lines(text, first->lines);
        else
            add_clue(summary, explanation->clues->pdata[i], names);
}

/* Those that begin with one of these rows. */
static void add_explanations(const struct summary *summary, size_t begin, size_t end,
                             size_t ceiling) {
    size_t left_out = 0;
    for (size_t i = 0; i < summary->explanations->len; i++) {
        const struct explanation *explanation = summary->explanations->pdata[i];
        size_t start = summary->text->len;
        if (explanation->first >= begin && explanation->first < end) {
            add_explanation(summary, explanation);
            left_out += !fits(summary->text, start, ceiling);
        }
    }
    say_left_out(summary->text, left_out, "reason");
}

/* The table leaves a third of the room for the reasons. Returns the first row not in it. */
static size_t add_cases(const struct summary *summary, size_t begin, size_t end, size_t ceiling) {
    GString *text = summary->text;
    g_string_append(text, "| Case | Verdict | Change, 95% interval | Basis | Base | New | Trend |\n"
                          "|:--|:--|:--|:--|--:|--:|:--|\n");
    size_t next = begin, table_ceiling = ceiling - (ceiling - text->len) / 3;
    for (size_t start = text->len; next < end; next++, start = text->len) {
        add_row(summary, next);
        if (!fits(text, start, table_ceiling))
            break;
    }
    g_string_append_c(text, '\n');
    add_explanations(summary, begin, next, ceiling);
    return next;
}

/* Indented, so that nothing in it can end the block, which gets a copy button. */
static void add_rerun(const struct summary *summary) {
    g_autofree char *command = rerun_command(summary->contents->comparison);
    g_autofree char *shown = command ? text_printable(command) : NULL;
    if (shown && strlen(shown) <= LONGEST_COMMAND)
        g_string_append_printf(summary->text, "To rerun:\n\n    %s\n\n", shown);
    else if (shown)
        g_string_append(summary->text, "To rerun, use the command in `index.html`.\n\n");
}

static void add_machines(const struct summary *summary) {
    const struct comparison *comparison = summary->contents->comparison;
    g_autoptr(GPtrArray) rows = machines_compare(comparison);
    g_autofree char *remark = machines_remark(comparison);
    GString *text = summary->text;
    size_t start = text->len;
    g_string_append(text, rows->len ? "| | Old | New | Ratio |\n|:--|:--|:--|--:|\n" : "");
    for (size_t i = 0; i < rows->len; i++) {
        const struct machine_row *row = rows->pdata[i];
        g_string_append_printf(text, "| %s |", row->label);
        take_cell(text, code_cell(row->old));
        take_cell(text, code_cell(row->new));
        g_string_append_printf(text, " %s |\n%s", row->ratio ? row->ratio : "",
                               i + 1 < rows->len ? "" : "\n");
    }
    if (remark) {
        add_item(text, "", remark);
        g_string_append_c(text, '\n');
    }
    fits(text, start, NOTES_CEILING);
    add_link(summary, "!", "Speed-up of each case", &summary->contents->speedups, "\n\n");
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

static char *read_url(const char *variable) {
    const char *given = g_getenv(variable);
    if (!given || !*given)
        return NULL;
    g_autofree char *url = g_uri_escape_string(given, ":/%@+=,", FALSE);
    if (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    if (g_regex_match_simple("^https?://[^?#]+$", given, 0, 0) && strlen(url) <= LONGEST_URL)
        return g_steal_pointer(&url);
    notice("%s: the summary links nothing there; give an http(s) URL of up to %d characters, "
           "without ? or #",
           variable, LONGEST_URL);
    return NULL;
}

/* Some services publish a folder's images, and its page elsewhere or not at all. */
static char *find_page(const char *folder_url) {
    if (g_getenv(PAGE_VARIABLE))
        return read_url(PAGE_VARIABLE);
    return folder_url ? g_strconcat(folder_url, "/" PAGE_FILE, NULL) : NULL;
}

static void add_headline(GString *text, const struct comparison *comparison) {
    static const char *const signs[] = {"✅", "🔺", "⚠️", "❌"};
    g_autofree char *headline = machines_headline(comparison);
    g_string_append_printf(text, "%s **kernelgate** · ",
                           machines_lead(comparison) ? "📊" : signs[comparison->status]);
    escape_markdown_prose(text, headline, NULL);
    if (comparison->status != EXIT_PASSED && !comparison->any_device)
        g_string_append_printf(text, " Exit status %d.", comparison->status);
    g_string_append(text, "\n\n");
}

static void add_body(const struct summary *summary) {
    const struct comparison *comparison = summary->contents->comparison;
    g_autoptr(GPtrArray) creep = contents_list_creep(summary->contents);
    add_machines(summary);
    if (comparison->warnings->len)
        g_string_append(summary->text, "**Warnings**\n\n");
    add_list(summary->text, comparison->warnings, WARNINGS_CEILING, "warning");
    if (comparison->status != EXIT_PASSED)
        add_list(summary->text, comparison->notes, NOTES_CEILING, "note");
    size_t open = count_open_cases(summary->contents);
    if (open)
        open = add_cases(summary, 0, open, OPEN_CEILING);
    if (!machines_lead(comparison))
        add_rerun(summary);
    add_list(summary->text, creep, FOLDED_CEILING, "note");
    add_open_charts(summary, open);
    if (comparison->candidate)
        add_folded(summary, open);
}

void summary_render(const struct contents *contents, GString *output) {
    const struct comparison *comparison = contents->comparison;
    g_autofree char *url = contents->folder ? read_url(URL_VARIABLE) : NULL;
    g_autofree char *page_url = contents->folder ? find_page(url) : NULL;
    g_autoptr(GPtrArray) explanations = explanations_new(comparison, false);
    if (comparison->gate_edits->len)
        g_string_append(output, "**Edits to the gate**\n\n");
    add_list(output, comparison->gate_edits, EDITS_CEILING, "edit");
    add_headline(output, comparison);
    add_body(&(struct summary){contents, output, url, page_url, explanations});
}

void markdown_render(const struct comparison *comparison, GString *output) {
    g_autoptr(Contents) contents = contents_new(comparison, NULL);
    summary_render(contents, output);
}
