#include "source/rehearsal.h"

#include "source/pass.h"

/* Fewer cases than this do not repay a worker's start. */
enum { MOST_WORKERS = 8, CASES_A_WORKER = 5, CORES_A_WORKER = 2 };

struct share {
    struct request request;
    json_t *cases;
    GThread *thread;
};

static void discard(G_GNUC_UNUSED void *data, struct case_result *result,
                    G_GNUC_UNUSED const char *disturbance) {
    case_result_free(result);
}

static void *check_share(void *data) {
    struct share *share = data;
    g_autoptr(json_t) options = json_pack("{s:b}", "guards", true);
    pass_run(&(struct pass){&share->request, "Checking", options, {discard, NULL}, NULL, NULL},
             share->cases, NULL);
    return NULL;
}

void rehearse(const struct request *request, const json_t *cases) {
    g_autoptr(json_t) unchecked = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (cases, index, entry)
        if (!json_object_get(entry, "trusted"))
            json_array_append(unchecked, entry);
    size_t workers = MIN(MIN(MOST_WORKERS, g_get_num_processors() / CORES_A_WORKER),
                         json_array_size(unchecked) / CASES_A_WORKER);
    if (workers < 2 || request->device->index == DEVICE_CPU)
        return;
    struct share shares[MOST_WORKERS];
    for (size_t i = 0; i < workers; i++) {
        shares[i] = (struct share){*request, json_array(), NULL};
        shares[i].request.pictures = NULL;
        for (index = i; index < json_array_size(unchecked); index += workers)
            json_array_append(shares[i].cases, json_array_get(unchecked, index));
        shares[i].thread = g_thread_new("rehearsal", check_share, &shares[i]);
    }
    for (size_t i = 0; i < workers; i++) {
        g_thread_join(shares[i].thread);
        json_decref(shares[i].cases);
    }
}
