/* Contexts in a first-in-first-out queue, and the client threads that take turns with them. */
#include "launch.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct client {
    struct launch_pool *pool;
    pthread_t thread;
    sem_t start;
};

struct launch_pool {
    const struct launch *launch;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    int queue[LAUNCH_CONTEXTS], head, queued;
    atomic_uint holders[LAUNCH_CONTEXTS], shared;

    struct client *clients;
    int client_count;
    sem_t finished;
    launch_work *work; /* null tells the clients to leave */
    atomic_size_t next_request;
    int32_t *statuses;
    double *latencies_ns;
};

static int take_context(struct launch_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (pool->queued == 0)
        pthread_cond_wait(&pool->returned, &pool->lock);
    int context = pool->queue[pool->head];
    pool->head = (pool->head + 1) % LAUNCH_CONTEXTS;
    pool->queued--;
    pthread_mutex_unlock(&pool->lock);
    return context;
}

static void return_context(struct launch_pool *pool, int context) {
    pthread_mutex_lock(&pool->lock);
    pool->queue[(pool->head + pool->queued++) % LAUNCH_CONTEXTS] = context;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->returned);
}

static int serve_request(struct launch_pool *pool, size_t request) {
    size_t fail_every = pool->launch->fail_every;
    int context = take_context(pool);
    if (pool->holders[context]++ > 0)
        pool->shared++;
    bool injected = fail_every && request % fail_every == 0;
    bool succeeded = !injected && pool->work(pool->launch, context, request);
    pool->holders[context]--;
    return_context(pool, context);
    return succeeded ? 0 : EINVAL;
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void serve_until_done(struct launch_pool *pool) {
    for (size_t request; (request = pool->next_request++) < pool->launch->requests;) {
        double began = now_ns();
        pool->statuses[request] = serve_request(pool, request);
        pool->latencies_ns[request] = now_ns() - began;
    }
}

static void *run_client(void *data) {
    struct client *client = data;
    for (;;) {
        TEMP_FAILURE_RETRY(sem_wait(&client->start));
        if (!client->pool->work)
            return NULL;
        serve_until_done(client->pool);
        sem_post(&client->pool->finished);
    }
}

static void wake_clients(struct launch_pool *pool, launch_work *work) {
    pool->work = work;
    for (int i = 0; i < pool->client_count; i++)
        sem_post(&pool->clients[i].start);
}

static void dismiss_clients(void *data) {
    struct launch_pool *pool = data;
    wake_clients(pool, NULL);
    for (int i = 0; i < pool->client_count; i++)
        pthread_join(pool->clients[i].thread, NULL);
}

static void add_client(kg_run *run, struct launch_pool *pool) {
    struct client *client = &pool->clients[pool->client_count];
    client->pool = pool;
    sem_init(&client->start, 0, 0);
    int error = pthread_create(&client->thread, NULL, run_client, client);
    if (error)
        kg_fail(run, "cannot start a client thread: %s", strerror(error));
    pool->client_count++;
}

struct launch_pool *launch_pool_new(kg_run *run, int threads) {
    struct launch_pool *pool = kg_alloc(run, 1, sizeof *pool);
    pool->launch = kg_state(run);
    pool->clients = kg_alloc(run, threads, sizeof *pool->clients);
    pool->latencies_ns = kg_alloc(run, pool->launch->requests, sizeof *pool->latencies_ns);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->returned, NULL);
    sem_init(&pool->finished, 0, 0);
    for (int context = 0; context < LAUNCH_CONTEXTS; context++)
        return_context(pool, context);
    kg_defer(run, dismiss_clients, pool);
    while (pool->client_count < threads)
        add_client(run, pool);
    return pool;
}

void launch_pool_serve(struct launch_pool *pool, launch_work *work, int32_t *statuses) {
    pool->statuses = statuses;
    pool->next_request = 0;
    wake_clients(pool, work);
    for (int i = 0; i < pool->client_count; i++)
        TEMP_FAILURE_RETRY(sem_wait(&pool->finished));
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct launch_audit launch_pool_audit(struct launch_pool *pool) {
    unsigned present = 0;
    for (int i = 0; i < pool->queued; i++)
        present |= 1U << pool->queue[(pool->head + i) % LAUNCH_CONTEXTS];
    size_t count = pool->launch->requests;
    qsort(pool->latencies_ns, count, sizeof *pool->latencies_ns, ascending);
    return (struct launch_audit){.free_contexts = __builtin_popcount(present),
                                 .shared = pool->shared,
                                 .median_ns = pool->latencies_ns[count / 2],
                                 .p99_ns = pool->latencies_ns[count * 99 / 100]};
}
