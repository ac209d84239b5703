#ifndef LAUNCH_H
#define LAUNCH_H

#include <kernelgate.h>

enum { LAUNCH_CONTEXTS = 4 };

/* Buffers: "counters" has one for each context, and "statuses" one for each request to the pool. */
struct launch {
    size_t requests;
    size_t fail_every; /* 0 for no injected failures */
    bool counting;
    struct launch_pool *pool;
    int device;
    void *streams[LAUNCH_CONTEXTS];
    uint32_t *counters;
};

/* Even among empty kernels the last one counts, to show that the work ran. */
static inline bool launch_counts(const struct launch *launch, size_t request) {
    return launch->counting || request + 1 == launch->requests;
}

/* Does one request on a context that the calling thread holds. Returns whether it succeeded. */
typedef bool launch_work(const struct launch *launch, int context, size_t request);

struct launch_audit {
    int free_contexts;        /* distinct ones in the queue */
    unsigned shared;          /* times that a context had two holders */
    double median_ns, p99_ns; /* of the latest requests, waiting included */
};

/* Starts the client threads, which last until the case ends. */
KG_EXTERN_C struct launch_pool *launch_pool_new(kg_run *run, int threads);
/* The clients share the requests. Returns when each has its status, 0 or EINVAL. */
KG_EXTERN_C void launch_pool_serve(struct launch_pool *pool, launch_work *work, int32_t *statuses);
KG_EXTERN_C struct launch_audit launch_pool_audit(struct launch_pool *pool);

KG_EXTERN_C kg_hook launch_pool_reference;
KG_EXTERN_C kg_hook launch_pool_on_host;
KG_EXTERN_C kg_hook launch_chain_reference;

KG_GPU_HOOK(launch_pool_prepare);
KG_GPU_HOOK(launch_pool_launch);
KG_GPU_HOOK(launch_chain_launch);

#endif
