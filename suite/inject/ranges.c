/* Which ranges are open. */
#include "inject/parts.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_DEPTH = 64, MOST_STARTED = 64 };

LOCK_ACROSS_FORKS(lock)

/* The first stands for no range. */
static struct range {
    char *name;
    uint32_t outer;
} ranges[TRACE_MOST_RANGES + 1];
static uint32_t last_range;
static void *range_tree;
static bool is_crowded, has_own_scope;

/* A thread's open ranges in all domains. Each lies within those before it. */
static _Thread_local struct pushed {
    const void *domain;
    const char *name;
    uint32_t range;
} stack[MOST_DEPTH];
static _Thread_local int depth, too_deep;
static _Atomic uint32_t main_thread_range, shared_range;

static struct started {
    uint64_t id;
    const char *name;
} started[MOST_STARTED];
static size_t started_count;
static const char *_Atomic scope_name;

static int by_path(const void *left, const void *right) {
    const struct range *one = left, *other = right;
    if (one->outer != other->outer)
        return one->outer < other->outer ? -1 : 1;
    return strcmp(one->name, other->name);
}

/* A range without a name, or one too many, is part of the outer one. */
static uint32_t range_within(uint32_t outer, const char *name) {
    if (!name || !*name)
        return outer;
    struct range **found = tfind(&(struct range){(char *)name, outer}, &range_tree, by_path);
    if (found)
        return *found - ranges;
    char *copy = last_range < TRACE_MOST_RANGES ? strdup(name) : NULL;
    is_crowded |= !copy;
    if (!copy)
        return outer;
    ranges[++last_range] = (struct range){copy, outer};
    tsearch(&ranges[last_range], &range_tree, by_path);
    return last_range;
}

static uint32_t innermost(void) {
    return depth ? stack[depth - 1].range : 0;
}

static void publish_if_main_thread(void) {
    static _Thread_local long thread, process;
    if (!thread) {
        thread = syscall(SYS_gettid);
        process = getpid();
    }
    if (thread == process)
        main_thread_range = innermost();
}

static void put_on_stack(const void *domain, const char *name) {
    pthread_mutex_lock(&lock);
    uint32_t outer = innermost(), range = range_within(outer, name);
    stack[depth++] = (struct pushed){domain, range == outer ? NULL : ranges[range].name, range};
    pthread_mutex_unlock(&lock);
}

static int depth_in(const void *domain) {
    int count = too_deep;
    for (int i = 0; i < depth; i++)
        count += stack[i].domain == domain;
    return count;
}

int ranges_push(const void *domain, const char *name) {
    KEEP_ERRNO;
    if (depth < MOST_DEPTH)
        put_on_stack(domain, name);
    else
        too_deep++;
    publish_if_main_thread();
    return depth_in(domain) - 1;
}

int ranges_pop(const void *domain) {
    KEEP_ERRNO;
    int top = depth, place = depth - 1;
    if (too_deep) {
        too_deep--;
        return depth_in(domain);
    }
    while (place >= 0 && stack[place].domain != domain)
        place--;
    if (place < 0)
        return -1;
    depth = place;
    for (int i = place + 1; i < top; i++)
        put_on_stack(stack[i].domain, stack[i].name);
    publish_if_main_thread();
    return depth_in(domain);
}

static void chain_started(void) {
    uint32_t range = 0;
    for (size_t i = 0; i < started_count; i++)
        range = range_within(range, started[i].name);
    shared_range = range;
}

uint64_t ranges_start(const char *name) {
    KEEP_ERRNO;
    static uint64_t last_id;
    pthread_mutex_lock(&lock);
    uint64_t id = ++last_id;
    uint32_t alone = range_within(0, name);
    is_crowded |= started_count == MOST_STARTED;
    if (alone && started_count < MOST_STARTED)
        started[started_count++] = (struct started){id, ranges[alone].name};
    chain_started();
    pthread_mutex_unlock(&lock);
    return id;
}

void ranges_end(uint64_t id) {
    KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < started_count; i++)
        if (started[i].id != id)
            started[kept++] = started[i];
    started_count = kept;
    chain_started();
    pthread_mutex_unlock(&lock);
}

void kernelgate_trace_scope(const char *name) {
    KEEP_ERRNO;
    static uint64_t scope;
    has_own_scope = true;
    scope_name = name ? name_keep(name) : NULL;
    ranges_end(scope);
    scope = ranges_start(name);
}

void ranges_inherit(void) {
    const char *name = has_own_scope ? NULL : getenv(TRACE_SCOPE_VARIABLE);
    if (name)
        kernelgate_trace_scope(name);
}

const char *ranges_scope(void) {
    return scope_name;
}

/* A thread without ranges works for the main one, as PyTorch's does in a backward pass. */
struct setting ranges_now(void) {
    return (struct setting){shared_range, depth ? innermost() : main_thread_range};
}

void ranges_write(void) {
    static uint32_t last_written;
    static bool has_said_crowded;
    pthread_mutex_lock(&lock);
    uint32_t last = last_range;
    bool is_newly_crowded = is_crowded && !has_said_crowded;
    pthread_mutex_unlock(&lock);
    while (last_written < last) {
        const struct range *range = &ranges[++last_written];
        const char *name = name_keep(range->name);
        output_format("range\t%u\t%s\n", range->outer, name ? name : "?");
    }
    if (is_newly_crowded)
        output_line("crowded", NULL);
    has_said_crowded |= is_newly_crowded;
}
