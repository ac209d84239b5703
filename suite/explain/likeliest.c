/* Ranks a slower kernel's changes. What is costly and seldom meant comes first, then how it is
 * launched, then what merely grew. */
#include "explain/kernel_change.h"

#include "counters/instructions.h"
#include "util/text.h"

enum { MOST_INSTRUCTIONS_NAMED = 3 };
/* A smaller fall is rarely felt, so it ranks below the instructions. */
#define STEEP_FALL 0.75

static const struct instruction_kind costly[] = {
    {LOCAL_ACCESSES, "local memory"},
    {DOUBLE_PRECISION, "double precision"},
    {ATOMICS, "atomics"},
    {BARRIERS, "barriers"},
    {FENCES, "memory fences"},
    {SPECIAL_FUNCTIONS, "division, special functions or calls"},
};

/* A rule's words, or null if it does not apply; and the instructions that they point to, if any. */
struct guess {
    char *words;
    const struct instruction_kind *kind;
};
typedef struct guess rule(const struct kernel_change *change);
static const struct guess no_guess;

static bool has_risen(const struct kernel_change *change, const char *key) {
    return json_amount(change->after, key) > json_amount(change->before, key);
}

static struct guess with_mix(const char *start, const char *end, const struct kernel_change *change,
                             const char *pattern, const struct instruction_kind *kind) {
    g_autofree char *mix = kernel_describe_mix(change, pattern, MOST_INSTRUCTIONS_NAMED);
    return (struct guess){g_strdup_printf("%s%s (%s)", start, end, mix), kind};
}

static char *with_amounts(const char *words, const struct kernel_change *change, const char *key,
                          const char *unit) {
    return g_strdup_printf("%s (%.9g -> %.9g%s)", words, json_amount(change->before, key),
                           json_amount(change->after, key), unit);
}

static struct guess any_added_launches(const struct kernel_change *change) {
    if (!has_risen(change, "launches"))
        return no_guess;
    return (struct guess){
        .words = with_amounts("it is launched more often", change, "launches", " launches")};
}

/* If at their old cost they make up most of the loss. */
static struct guess added_launches(const struct kernel_change *change) {
    double ns = json_amount(change->before, "ns"),
           launches = json_amount(change->before, "launches");
    double added_ns = ns / launches * (json_amount(change->after, "launches") - launches);
    return 2 * added_ns >= json_amount(change->after, "ns") - ns ? any_added_launches(change)
                                                                 : no_guess;
}

static struct guess local_memory(const struct kernel_change *change) {
    bool is_unused =
        kernel_count(change->after, "") > 0 &&
        kernel_count(change->after, LOCAL_ACCESSES) <= kernel_count(change->before, LOCAL_ACCESSES);
    if (!has_risen(change, "local_bytes") || is_unused)
        return no_guess;
    return (struct guess){with_amounts("it spills registers or an array to local memory", change,
                                       "local_bytes", " B"),
                          &costly[0]};
}

static struct guess new_costly_instructions(const struct kernel_change *change) {
    for (size_t i = 0; i < G_N_ELEMENTS(costly); i++)
        if (kernel_count(change->before, costly[i].pattern) == 0 &&
            kernel_count(change->after, costly[i].pattern) > 0)
            return with_mix("it now uses ", costly[i].what, change, costly[i].pattern, &costly[i]);
    return no_guess;
}

static struct guess lost_tensor_cores(const struct kernel_change *change) {
    static const struct instruction_kind stand_ins = {SCALAR_PRODUCTS, "lost tensor-core use"};
    return kernel_count(change->before, TENSOR_PRODUCTS) > 0 &&
                   kernel_count(change->after, TENSOR_PRODUCTS) == 0
               ? with_mix("it no longer uses tensor cores", "", change, TENSOR_PRODUCTS, &stand_ins)
               : no_guess;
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

static struct guess narrower_accesses(const struct kernel_change *change) {
    static const struct {
        struct instruction_kind kind;
        const char *words;
    } accesses[] = {
        {{"^LDG?\\.", "narrower loads"}, "its loads"},
        {{"^STG?\\.", "narrower stores"}, "its stores"},
        {{"^(LDS|STS)\\.", "narrower accesses to shared memory"}, "its accesses to shared memory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
        if (has_narrowed(change, accesses[i].kind.pattern))
            return with_mix(accesses[i].words, " are narrower", change, accesses[i].kind.pattern,
                            &accesses[i].kind);
    return no_guess;
}

static struct guess other_block(const struct kernel_change *change) {
    g_autofree char *sizes = kernel_describe_size(change, "block");
    return kernel_differs_in(change, "block")
               ? (struct guess){.words = g_strdup_printf("its block size changed (%s)", sizes)}
               : no_guess;
}

static struct guess occupancy_below(const struct kernel_change *change, double factor) {
    struct occupancy before = kernel_occupancy(change->before, change->sm);
    struct occupancy after = kernel_occupancy(change->after, change->sm);
    if (after.share <= 0 || after.share >= before.share || after.share > factor * before.share)
        return no_guess;
    return (struct guess){.words =
                              g_strdup_printf("its use of %s lowers occupancy (%.0f%% -> %.0f%%)",
                                              after.limit, 100 * before.share, 100 * after.share)};
}

static struct guess far_lower_occupancy(const struct kernel_change *change) {
    return occupancy_below(change, STEEP_FALL);
}

static struct guess lower_occupancy(const struct kernel_change *change) {
    return occupancy_below(change, 1);
}

/* The kind that grew most, if by more than the code did: unrolling multiplies them all. */
static struct guess more_costly_instructions(const struct kernel_change *change) {
    double most =
        MAX(1, kernel_count(change->after, "") / MAX(1, kernel_count(change->before, "")));
    const struct instruction_kind *worst = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(costly); i++) {
        double growth = kernel_count(change->after, costly[i].pattern) /
                        MAX(1, kernel_count(change->before, costly[i].pattern));
        if (growth > most) {
            most = growth;
            worst = &costly[i];
        }
    }
    return worst ? with_mix("it uses more ", worst->what, change, worst->pattern, worst) : no_guess;
}

static struct guess other_grid(const struct kernel_change *change) {
    g_autofree char *sizes = kernel_describe_size(change, "grid");
    double sms = json_amount(change->sm, "count"), blocks = kernel_size(change->after, "grid");
    bool idles = blocks < sms && blocks < kernel_size(change->before, "grid");
    if (!kernel_differs_in(change, "grid"))
        return no_guess;
    return (struct guess){
        .words = g_strdup_printf("its grid %s (%s)", idles ? "leaves SMs idle" : "changed", sizes)};
}

static struct guess more_shared_memory(const struct kernel_change *change) {
    if (!has_risen(change, "shared_bytes"))
        return no_guess;
    return (struct guess){
        .words = with_amounts("it takes more shared memory, which leaves less L1 cache", change,
                              "shared_bytes", " B")};
}

static struct guess other_code(const struct kernel_change *change) {
    static const struct instruction_kind any = {"", "its changed code"};
    double before = kernel_count(change->before, ""), after = kernel_count(change->after, "");
    if (after > before)
        return (struct guess){
            g_strdup_printf("it has more instructions (%.0f -> %.0f)", before, after), &any};
    return kernel_differs_in(change, "code") || kernel_differs_in(change, "name") ||
                   kernel_differs_in(change, "registers")
               ? (struct guess){g_strdup("its code changed"), &any}
               : no_guess;
}

static struct guess first_guess(const struct kernel_change *change) {
    static rule *const rules[] = {
        added_launches,    local_memory, lost_tensor_cores,   new_costly_instructions,
        narrower_accesses, other_block,  far_lower_occupancy, more_costly_instructions,
        lower_occupancy,   other_grid,   any_added_launches,  more_shared_memory,
        other_code};
    struct guess guess = no_guess;
    for (size_t i = 0; !guess.words && i < G_N_ELEMENTS(rules); i++)
        guess = rules[i](change);
    return guess;
}

const struct instruction_kind *kernel_suspected_instructions(const struct kernel_change *change) {
    struct guess guess = first_guess(change);
    g_free(guess.words);
    return guess.kind;
}

char *kernel_likeliest_cause(const struct kernel_change *change) {
    g_autofree char *cause = first_guess(change).words;
    if (cause)
        return g_strconcat("likely because ", cause, NULL);
    bool is_same = json_text(change->before, "code") && json_text(change->after, "code") &&
                   !kernel_has_changed(change);
    return is_same ? g_strdup("with the same code and launch, so look at its arguments, its data "
                              "and what runs before it")
                   : NULL;
}
