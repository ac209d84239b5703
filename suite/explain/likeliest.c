/* Ranks a slower kernel's changes. What is costly and seldom meant comes first, then how it is
 * launched, then what merely grew. Each rule gives its words, or null if it does not apply. */
#include "explain/kernel_change.h"

#include "util/text.h"

enum { MOST_INSTRUCTIONS_NAMED = 3 };
/* A smaller fall is rarely felt, so it ranks below the instructions. */
#define STEEP_FALL 0.75

#define LOCAL_ACCESSES "^(LDL|STL)\\b"

static const struct costly {
    const char *pattern, *what;
} costly[] = {
    {LOCAL_ACCESSES, "local memory"},
    {"^D(ADD|MUL|FMA|SETP|MNMX)$|\\.F64$|64H$", "double precision"},
    {"^(ATOM[GS]?|REDG?)\\b", "atomics"},
    {"^BAR$", "barriers"},
    {"^MEMBAR$", "memory fences"},
    {"^(CALL$|MUFU)", "division, special functions or calls"},
};

static bool has_risen(const struct kernel_change *change, const char *key) {
    return json_amount(change->after, key) > json_amount(change->before, key);
}

static char *with_mix(const char *words, const struct kernel_change *change, const char *pattern) {
    g_autofree char *mix = kernel_describe_mix(change, pattern, MOST_INSTRUCTIONS_NAMED);
    return g_strdup_printf("%s (%s)", words, mix);
}

static char *with_amounts(const char *words, const struct kernel_change *change, const char *key,
                          const char *unit) {
    return g_strdup_printf("%s (%.9g -> %.9g%s)", words, json_amount(change->before, key),
                           json_amount(change->after, key), unit);
}

static char *any_added_launches(const struct kernel_change *change) {
    return has_risen(change, "launches")
               ? with_amounts("it is launched more often", change, "launches", " launches")
               : NULL;
}

/* If at their old cost they make up most of the loss. */
static char *added_launches(const struct kernel_change *change) {
    double ns = json_amount(change->before, "ns"),
           launches = json_amount(change->before, "launches");
    double added_ns = ns / launches * (json_amount(change->after, "launches") - launches);
    return 2 * added_ns >= json_amount(change->after, "ns") - ns ? any_added_launches(change)
                                                                 : NULL;
}

static char *local_memory(const struct kernel_change *change) {
    bool is_unused =
        kernel_count(change->after, "") > 0 &&
        kernel_count(change->after, LOCAL_ACCESSES) <= kernel_count(change->before, LOCAL_ACCESSES);
    return has_risen(change, "local_bytes") && !is_unused
               ? with_amounts("it spills registers or an array to local memory", change,
                              "local_bytes", " B")
               : NULL;
}

static char *new_costly_instructions(const struct kernel_change *change) {
    for (size_t i = 0; i < G_N_ELEMENTS(costly); i++) {
        g_autofree char *words = g_strconcat("it now uses ", costly[i].what, NULL);
        if (kernel_count(change->before, costly[i].pattern) == 0 &&
            kernel_count(change->after, costly[i].pattern) > 0)
            return with_mix(words, change, costly[i].pattern);
    }
    return NULL;
}

static char *lost_tensor_cores(const struct kernel_change *change) {
    return kernel_count(change->before, "MMA") > 0 && kernel_count(change->after, "MMA") == 0
               ? with_mix("it no longer uses tensor cores", change, "MMA")
               : NULL;
}

/* Fewer accesses of at least some width, and more below it. */
static bool has_narrowed(const struct kernel_change *change, const char *access) {
    static const char *const widths[] = {"256|128", "256|128|64", "256|128|64|32"};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        g_autofree char *wide = g_strdup_printf("%s(%s)$", access, widths[i]);
        g_autofree char *narrow = g_strdup_printf("%s(?!%s)", access, widths[i]);
        if (kernel_count(change->after, wide) < kernel_count(change->before, wide) &&
            kernel_count(change->after, narrow) > kernel_count(change->before, narrow))
            return true;
    }
    return false;
}

static char *narrower_accesses(const struct kernel_change *change) {
    static const char *const accesses[][2] = {
        {"^LDG?\\.", "its loads are narrower"},
        {"^STG?\\.", "its stores are narrower"},
        {"^(LDS|STS)\\.", "its accesses to shared memory are narrower"}};
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
        if (has_narrowed(change, accesses[i][0]))
            return with_mix(accesses[i][1], change, accesses[i][0]);
    return NULL;
}

static char *other_block(const struct kernel_change *change) {
    g_autofree char *sizes = kernel_describe_size(change, "block");
    return kernel_differs_in(change, "block")
               ? g_strdup_printf("its block size changed (%s)", sizes)
               : NULL;
}

static char *occupancy_below(const struct kernel_change *change, double factor) {
    struct occupancy before = kernel_occupancy(change->before, change->sm);
    struct occupancy after = kernel_occupancy(change->after, change->sm);
    if (after.share <= 0 || after.share >= before.share || after.share > factor * before.share)
        return NULL;
    return g_strdup_printf("its use of %s lowers occupancy (%.0f%% -> %.0f%%)", after.limit,
                           100 * before.share, 100 * after.share);
}

static char *far_lower_occupancy(const struct kernel_change *change) {
    return occupancy_below(change, STEEP_FALL);
}

static char *lower_occupancy(const struct kernel_change *change) {
    return occupancy_below(change, 1);
}

/* The kind that grew most, if by more than the code did: unrolling multiplies them all. */
static char *more_costly_instructions(const struct kernel_change *change) {
    double most =
        MAX(1, kernel_count(change->after, "") / MAX(1, kernel_count(change->before, "")));
    const struct costly *worst = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(costly); i++) {
        double growth = kernel_count(change->after, costly[i].pattern) /
                        MAX(1, kernel_count(change->before, costly[i].pattern));
        if (growth > most) {
            most = growth;
            worst = &costly[i];
        }
    }
    g_autofree char *words = worst ? g_strconcat("it uses more ", worst->what, NULL) : NULL;
    return worst ? with_mix(words, change, worst->pattern) : NULL;
}

static char *other_grid(const struct kernel_change *change) {
    g_autofree char *sizes = kernel_describe_size(change, "grid");
    double sms = json_amount(change->sm, "count"), blocks = kernel_size(change->after, "grid");
    bool idles = blocks < sms && blocks < kernel_size(change->before, "grid");
    return kernel_differs_in(change, "grid")
               ? g_strdup_printf("its grid %s (%s)", idles ? "leaves SMs idle" : "changed", sizes)
               : NULL;
}

static char *more_shared_memory(const struct kernel_change *change) {
    return has_risen(change, "shared_bytes")
               ? with_amounts("it takes more shared memory, which leaves less L1 cache", change,
                              "shared_bytes", " B")
               : NULL;
}

static char *other_code(const struct kernel_change *change) {
    double before = kernel_count(change->before, ""), after = kernel_count(change->after, "");
    if (after > before)
        return g_strdup_printf("it has more instructions (%.0f -> %.0f)", before, after);
    return kernel_differs_in(change, "code") || kernel_differs_in(change, "name") ||
                   kernel_differs_in(change, "registers")
               ? g_strdup("its code changed")
               : NULL;
}

char *kernel_likeliest_cause(const struct kernel_change *change) {
    static char *(*const rules[])(const struct kernel_change *) = {
        added_launches,    local_memory, lost_tensor_cores,   new_costly_instructions,
        narrower_accesses, other_block,  far_lower_occupancy, more_costly_instructions,
        lower_occupancy,   other_grid,   any_added_launches,  more_shared_memory,
        other_code};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autofree char *cause = rules[i](change);
        if (cause)
            return g_strconcat("likely because ", cause, NULL);
    }
    bool is_same = json_text(change->before, "code") && json_text(change->after, "code") &&
                   !kernel_has_changed(change);
    return is_same ? g_strdup("with the same code and launch, so look at its arguments, its data "
                              "and what runs before it")
                   : NULL;
}
