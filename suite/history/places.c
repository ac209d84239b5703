#include "history/places.h"

#include "util/git.h"
#include "util/process.h"

const struct history_point *history_point_before(const struct history_series *series,
                                                 size_t index) {
    const struct history_point *after = history_point(series, index), *before = after - 1;
    while (before > history_point(series, 0) && before->problem != after->problem)
        before--;
    return before;
}

static bool spans_commits(const struct history_series *series, size_t index) {
    const char *good = history_point_before(series, index)->run->commit;
    const char *bad = history_point(series, index)->run->commit;
    return good && bad && git_is_hash(good) && git_is_hash(bad) && !g_str_equal(good, bad);
}

/* Many cases step at one commit, so `known` keeps git's answers. */
static void count_commits(const struct history_series *series, size_t index, json_t *known) {
    struct history_point *point = history_point(series, index);
    if (!spans_commits(series, index))
        return;
    g_autofree char *range = g_strconcat(history_point_before(series, index)->run->commit, "..",
                                         point->run->commit, NULL);
    if (!json_object_get(known, range)) {
        g_autofree char *count = GIT(NULL, "rev-list", "--count", range, "--");
        json_object_set_new(known, range,
                            json_integer(count ? g_ascii_strtoll(count, NULL, 10) : 0));
    }
    point->commits = (unsigned)json_integer_value(json_object_get(known, range));
}

void history_count_commits(struct history *history) {
    g_autoptr(json_t) known = json_object();
    for (size_t i = 0; i < history->series->len; i++) {
        const struct history_series *series = history_series(history, i);
        for (size_t step = 0; step < series->steps->len; step++)
            count_commits(series, history_change(series->steps, step)->first, known);
        if (series->unconfirmed.change != 0)
            count_commits(series, series->points->len - 1, known);
    }
}

static bool is_range(const struct history_series *series, size_t index) {
    return spans_commits(series, index) && history_point(series, index)->commits != 1;
}

char *history_range(const struct history_series *series, size_t index) {
    g_autofree char *before = history_run_label(history_point_before(series, index)->run);
    g_autofree char *after = history_run_label(history_point(series, index)->run);
    return is_range(series, index) ? g_strconcat(before, "..", after, NULL)
                                   : g_steal_pointer(&after);
}

char *history_place(const struct history_series *series, size_t index) {
    g_autofree char *range = history_range(series, index);
    unsigned commits = history_point(series, index)->commits;
    return commits > 1 ? g_strdup_printf("in the %u commits %s", commits, range)
                       : g_strconcat(is_range(series, index) ? "in " : "at ", range, NULL);
}
