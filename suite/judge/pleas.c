#include "judge/pleas.h"

/* DECLARATION_KINDS if nothing can be declared of it. */
static enum declaration_kind kind_that_excuses(enum standing standing, enum measure measure) {
    switch (standing) {
    case STANDING_MISSING: return DECLARED_REMOVED;
    case STANDING_BASE_UNMEASURED:
    case STANDING_PAIR_UNMEASURED: return DECLARED_REPAIRED;
    case STANDING_CUT_SHORT:
    case STANDING_COMPARABLE: return measure_is_time(measure) ? DECLARED_SLOWER : DECLARED_LARGER;
    default: return DECLARATION_KINDS;
    }
}

/* A baseline records the declarations that it already reflects. */
static bool is_in_baseline(const struct results *base, const struct declaration *declaration) {
    g_autofree char *line = declaration_describe(declaration);
    for (size_t i = 0; i < json_array_size(base->declarations); i++)
        if (g_strcmp0(json_string_value(json_array_get(base->declarations, i)), line) == 0)
            return true;
    return false;
}

static enum plea weigh_declaration(const struct comparison *comparison, const struct rules *rules,
                                   const struct judged_measure *weighed) {
    const struct declaration *declaration = weighed->declaration;
    double loss = ruling_loss(&weighed->ruling);
    if (!declaration || is_in_baseline(comparison->base, declaration) ||
        (declaration->up_to > 0 && weighed->ruling.status == EXIT_PASSED &&
         loss <= weighed->ruling.limit))
        return PLEA_NONE;
    if (!rules->has_target)
        return PLEA_NO_TARGET;
    if (declaration->merged)
        return PLEA_MERGED;
    return declaration->up_to > 0 && loss > declaration->up_to ? PLEA_EXCEEDED : PLEA_DECLARED;
}

void pleas_hear(const struct comparison *comparison, const struct rules *rules,
                const struct judged_case *judged, struct judged_measure *weighed) {
    bool is_in_doubt =
        weighed->ruling.verdict == VERDICT_UNRESOLVED || judged->standing == STANDING_OTHER_PROBLEM;
    weighed->status = rules->strict && is_in_doubt ? EXIT_UNJUDGED : weighed->ruling.status;
    if (weighed->status == EXIT_PASSED)
        return;
    weighed->declaration = declarations_find(
        rules->declarations, kind_that_excuses(judged->standing, weighed->measure), judged->name);
    weighed->plea = weigh_declaration(comparison, rules, weighed);
    if (weighed->plea != PLEA_DECLARED && judged->compared &&
        settings_for_case(rules->settings, judged->name).warns & 1U << weighed->measure)
        weighed->plea = PLEA_WARNS;
    if (weighed->plea == PLEA_DECLARED || weighed->plea == PLEA_WARNS)
        weighed->status = EXIT_PASSED;
}
