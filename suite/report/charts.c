#include "report/charts.h"

#include "report/chart_data.h"
#include "report/timelines.h"
#include "util/advice.h"
#include "util/files.h"
#include "util/parallel.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NARROW_FOLDER CHARTS_FOLDER "/narrow"
#define DATA_MARK "^kind = .*\nforms = "
#define SVG_MARK "Produced by GNUPLOT"

enum { MOST_NOTEWORTHY = 20, MOST_QUIET = 12 };
/* Starting gnuplot costs about as much as drawing two charts. */
enum { LEAST_BATCH = 2, PNG_COST = 4, MOST_BATCHES = 16, GNUPLOT_TIMEOUT_S = 60 };

/* The charts for one gnuplot process. */
struct batch {
    GString *names;
    size_t cost;
    const char *folder, *script;
    GError *error;
};

struct job {
    const char *name; /* borrowed from the chart */
    size_t cost;      /* roughly, in charts of one case drawn as SVG */
};

struct plan {
    const struct contents *contents;
    GArray *jobs;
    GError *error;
    const char *how_to_draw;
    size_t quiet_rows;
};

char *charts_path(const char *folder, const char *name, const char *suffix) {
    return g_strconcat(folder, "/" CHARTS_FOLDER "/", name, suffix, NULL);
}

char *charts_narrow_path(const char *folder, const char *name) {
    return g_strconcat(folder, "/" NARROW_FOLDER "/", name, ".svg", NULL);
}

/* An image is shown to be a chart by its data, which is written before it and removed after it. */
static void claim_kind(struct claims *claims, const char *folder, const char *inner,
                       const char *suffix, const char *mark) {
    g_autofree char *place = g_build_filename(folder, inner, NULL);
    g_autoptr(GPtrArray) paths = file_list(place, suffix);
    g_autoptr(GRegex) names = g_regex_new(
        "^(changes|speedups|overview|limits|(trend|rounds|timeline)_.*_\\.[0-9a-f]{12})$",
        G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < paths->len; i++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        name[strlen(name) - strlen(suffix)] = '\0';
        g_autofree char *data = charts_path(folder, name, ".data");
        if (g_regex_match(names, name, 0, NULL))
            claims_add(claims, paths->pdata[i],
                       file_has_mark(data, DATA_MARK) && (file_has_mark(paths->pdata[i], mark) ||
                                                          file_is_empty(paths->pdata[i])));
    }
}

void charts_claim(struct claims *claims, const char *folder) {
    claim_kind(claims, folder, CHARTS_FOLDER, ".data", DATA_MARK);
    claim_kind(claims, folder, CHARTS_FOLDER, ".png", PNG_MARK);
    claim_kind(claims, folder, CHARTS_FOLDER, ".svg", SVG_MARK);
    claim_kind(claims, folder, NARROW_FOLDER, ".svg", SVG_MARK);
}

/* The slash gives every case's file a hash, so names differ even where letter case does not count.
 */
static char *chart_name(const char *kind, const struct row *row) {
    g_autofree char *label = row && !row->judged ? history_series_label(row->series) : NULL;
    g_autofree char *text =
        row ? g_strconcat(kind, "/", label ? label : row->name, NULL) : g_strdup(kind);
    return file_safe_name(text);
}

static void plan_chart(struct plan *plan, struct chart *chart, const char *kind,
                       chart_writer *write, const struct row *row) {
    g_autoptr(GString) data = g_string_new(NULL);
    data_text(data, "kind", kind);
    chart->has_narrow |= chart->has_png;
    data_text(data, "forms",
              chart->has_png      ? "svg narrow png"
              : chart->has_narrow ? "svg narrow"
                                  : "svg");
    chart->why_not = write(data, plan->contents, row);
    if (chart->why_not || plan->error)
        return;
    chart->name = chart_name(kind, row);
    struct job job = {chart->name, (chart->has_png ? PNG_COST : 1) + chart->has_narrow};
    if (chart == &plan->contents->overview)
        job.cost += 2 * MIN(plan->contents->row_count, MOST_CHARTED_CASES);
    if (chart->is_drawn)
        g_array_prepend_val(plan->jobs, job); /* the large ones are planned last, and dealt first */
    /* Not file_write: hundreds of files that can be made again are not worth an fsync each. */
    g_autofree char *path = charts_path(plan->contents->folder, chart->name, ".data");
    g_file_set_contents_full(path, data->str, (gssize)data->len, G_FILE_SET_CONTENTS_NONE, 0666,
                             &plan->error);
}

static bool is_finding(const struct row *row) {
    return row->judged && row->judged->verdict != VERDICT_SAME && !row->judged->repeats;
}

static bool shows_news(const struct row *row) {
    return row->judged ? is_finding(row) || (row->series && row->series->creeps->len)
                       : history_series_moved(row->series);
}

/* Drawing every case that is well would take most of a report's time and room. */
static void plan_row(struct plan *plan, struct row *row, size_t index) {
    bool has_changed = is_finding(row);
    struct chart chart = {.is_spare =
                              row->judged ? row->judged->status == EXIT_PASSED : !shows_news(row),
                          .has_narrow = has_changed};
    chart.has_png = index < plan->contents->png_cases || (has_changed && index < MOST_NOTEWORTHY);
    plan->quiet_rows += !shows_news(row);
    chart.is_drawn = chart.has_png || shows_news(row) || plan->quiet_rows <= MOST_QUIET;
    row->trend = row->rounds = chart;
    plan_chart(plan, &row->trend, "trend", trend_data, row);
    if (!chart.is_drawn)
        row->rounds.why_not = plan->how_to_draw;
    else if (row->judged)
        plan_chart(plan, &row->rounds, "rounds", rounds_data, row);
    g_auto(Steps) steps;
    if (steps_of_row(&steps, row)) {
        row->timeline = chart;
        plan_chart(plan, &row->timeline, "timeline", timeline_data, row);
    }
}

static void plan_charts(struct plan *plan, struct contents *contents) {
    for (size_t i = 0; i < MIN(contents->row_count, MOST_CHARTED_CASES); i++)
        plan_row(plan, &contents->rows[i], i);
    contents->overview = contents->changes = contents->limits = contents->speedups =
        (struct chart){.is_drawn = true, .has_png = true};
    contents->overview.is_spare = contents->comparison;
    plan_chart(plan, &contents->overview, "overview", overview_data, NULL);
    if (contents->comparison && contents->comparison->any_device)
        plan_chart(plan, &contents->speedups, "speedups", speedups_data, NULL);
    if (contents->comparison) {
        plan_chart(plan, &contents->changes, "changes", changes_data, NULL);
        plan_chart(plan, &contents->limits, "limits", limits_data, NULL);
    }
}

/* An edited script may loop for ever. Both limits survive the exec. */
static void limit_lifetime(G_GNUC_UNUSED void *data) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(GNUPLOT_TIMEOUT_S);
}

static void run_gnuplot(struct batch *batch) {
    const char *argv[] = {"gnuplot", "-d", "-c", batch->script, batch->names->str, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(batch->folder, (char **)argv, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, limit_lifetime, NULL, NULL,
                      &complaint, &status, &batch->error)) {
        g_prefix_error(&batch->error, "install gnuplot: ");
    } else if (!g_spawn_check_wait_status(status, NULL)) {
        const char *last_line = strrchr(g_strstrip(complaint), '\n');
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
            error_set(&batch->error, "gnuplot did not end within %d s", GNUPLOT_TIMEOUT_S);
        else
            error_set(&batch->error, "gnuplot failed: %s", last_line ? last_line + 1 : complaint);
    }
}

static void run_batches(void *batches, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        run_gnuplot((struct batch *)batches + i);
}

static void add_to_lightest(struct batch *batches, size_t count, struct job job) {
    struct batch *lightest = batches;
    for (size_t i = 1; i < count; i++)
        if (batches[i].cost < lightest->cost)
            lightest = &batches[i];
    lightest->cost += job.cost;
    g_string_append_printf(lightest->names, "%s ", job.name);
}

static void draw_plan(struct plan *plan, const char *folder) {
    g_autofree char *script = file_in_home("plots/draw.gp");
    size_t cores = MIN(g_get_num_processors(), MOST_BATCHES);
    size_t count = MIN(cores, (plan->jobs->len + LEAST_BATCH - 1) / LEAST_BATCH);
    struct batch batches[MOST_BATCHES];
    for (size_t i = 0; i < count; i++)
        batches[i] = (struct batch){g_string_new(NULL), 0, folder, script, NULL};
    for (size_t i = 0; count && i < plan->jobs->len; i++)
        add_to_lightest(batches, count, g_array_index(plan->jobs, struct job, i));
    parallel_for(count, 1, run_batches, batches);
    for (size_t i = 0; i < count; i++) {
        if (!plan->error)
            plan->error = g_steal_pointer(&batches[i].error);
        g_clear_error(&batches[i].error);
        g_string_free(batches[i].names, TRUE);
    }
}

/* The data stays, for whoever has to mend a script. */
static void remove_images(const struct plan *plan) {
    for (size_t i = 0; i < plan->jobs->len; i++) {
        const char *name = g_array_index(plan->jobs, struct job, i).name;
        g_autofree char *svg = charts_path(plan->contents->folder, name, ".svg");
        g_autofree char *png = charts_path(plan->contents->folder, name, ".png");
        g_autofree char *narrow = charts_narrow_path(plan->contents->folder, name);
        g_unlink(narrow);
        g_unlink(svg);
        g_unlink(png);
    }
    g_autofree char *emptied = g_build_filename(plan->contents->folder, NARROW_FOLDER, NULL);
    g_rmdir(emptied);
}

bool charts_draw(struct contents *contents, GError **error) {
    g_autofree char *folder = g_build_filename(contents->folder, CHARTS_FOLDER, NULL);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
    g_autofree char *how = g_strdup_printf("To draw its charts, run %s.", advise(ADVICE_PLOTS));
    struct plan plan = {contents, jobs, .how_to_draw = g_intern_string(how)};
    g_autofree char *narrow = g_build_filename(contents->folder, NARROW_FOLDER, NULL);
    g_mkdir_with_parents(narrow, 0777);
    plan_charts(&plan, contents);
    if (!plan.error)
        draw_plan(&plan, folder);
    if (!plan.error)
        return true;
    remove_images(&plan);
    contents_forget_charts(contents);
    g_propagate_error(error, plan.error);
    return false;
}
