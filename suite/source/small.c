#include "source/small.h"

#include "source/pass.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/timesheet.h"

/* A small case takes far less time than a worker's start, and starts slow each other down. */
enum { MOST_WORKERS = 4, CASES_A_WORKER = 20, CORES_A_WORKER = 2 };

struct share {
    const struct request *request;
    json_t *cases;
    struct results *results;
    GThread *thread;
};

json_t *small_entry(const json_t *listed) {
    return json_pack("{s:s, s:s}", "name", json_text(listed, "name"), "module",
                     json_text(listed, "module"));
}

bool is_crowded_out(const char *message) {
    return message && g_regex_match_simple("out of (\\w+ )?memory|busy or unavailable", message,
                                           G_REGEX_RAW, 0);
}

static void keep(void *results, struct case_result *result, G_GNUC_UNUSED const char *disturbance) {
    results_put(results, result);
}

static bool check(const struct share *share, GError **error) {
    g_autoptr(json_t) options = json_pack("{s:b}", "guards", true);
    return pass_run(
        &(struct pass){share->request, "Small sizes", options, {keep, share->results}, NULL, NULL},
        share->cases, error);
}

static void *check_on_thread(void *share) {
    check(share, NULL);
    return NULL;
}

static void take_settled(struct results *to, const struct results *from) {
    for (size_t i = 0; i < from->cases->len; i++)
        if (!is_crowded_out(results_case(from, i)->message))
            results_put(to, case_result_share(results_case(from, i)));
}

/* Each worker gets neighbours, so that a module is seldom loaded twice. */
static void check_together(const struct request *request, const json_t *cases,
                           struct results *results) {
    size_t count = json_array_size(cases);
    size_t workers =
        MIN(MIN(MOST_WORKERS, g_get_num_processors() / CORES_A_WORKER), count / CASES_A_WORKER);
    if (workers < 2)
        return;
    struct share shares[MOST_WORKERS];
    for (size_t i = 0; i < workers; i++) {
        shares[i] = (struct share){request, json_array(), results_new(), NULL};
        for (size_t index = i * count / workers; index < (i + 1) * count / workers; index++)
            json_array_append_new(shares[i].cases, small_entry(json_array_get(cases, index)));
        shares[i].thread = g_thread_new("small", check_on_thread, &shares[i]);
    }
    for (size_t i = 0; i < workers; i++) {
        g_thread_join(shares[i].thread);
        take_settled(results, shares[i].results);
        results_free(shares[i].results);
        json_decref(shares[i].cases);
    }
}

static json_t *entries_without_result(const json_t *cases, const struct results *results) {
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (!results_find(results, json_text(json_array_get(cases, i), "name")))
            json_array_append_new(entries, small_entry(json_array_get(cases, i)));
    return entries;
}

/* A case that rejects its parameters ends its pass, and the rest get another. */
static void check_the_rest(const struct request *request, const json_t *cases,
                           struct results *results) {
    for (;;) {
        g_autoptr(json_t) open = entries_without_result(cases, results);
        g_autoptr(GError) error = NULL;
        if (check(&(struct share){request, open, results, NULL}, &error))
            return;
        g_autoptr(json_t) left = entries_without_result(cases, results);
        for (size_t i = 0; i < json_array_size(left); i++) {
            g_autofree char *lead =
                g_strconcat(json_text(json_array_get(left, i), "name"), ": ", NULL);
            bool is_its_own = g_str_has_prefix(error->message, lead);
            struct case_result *result =
                case_result_failed(json_text(json_array_get(left, i), "name"),
                                   error->message + (is_its_own ? strlen(lead) : 0));
            result->status = CASE_SKIPPED;
            results_put(results, result);
            if (is_its_own)
                break;
        }
    }
}

void small_check(const struct source *source, const json_t *cases, struct sink sink) {
    TIMESHEET("checking the small sizes");
    struct request request = source->request;
    g_autoptr(json_t) chosen = json_array();
    for (size_t i = 0; !request.small && i < json_array_size(cases); i++)
        if (json_is_true(json_object_get(json_array_get(cases, i), "has_small_size")))
            json_array_append(chosen, json_array_get(cases, i));
    size_t count = json_array_size(chosen);
    if (count)
        progress("Checking %zu case%s at the small size", count, plural(count));
    request.small = true;
    g_autoptr(Results) results = results_new();
    check_together(&request, chosen, results);
    check_the_rest(&request, chosen, results);
    for (size_t i = 0; i < results->cases->len; i++)
        sink.take(sink.data, case_result_share(results_case(results, i)), NULL);
}
