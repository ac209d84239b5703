/* What the sanitizers found in a module's case or a program's kernel, and what follows from it. */
#ifndef GATE_SCREENING_SUBJECT_H
#define GATE_SCREENING_SUBJECT_H

#include "sanitize/log.h"
#include "source/source.h"

#define SANITIZING_THE_BASE "Sanitizing the base, to see which findings are new"

struct subject {
    const struct source *source;
    struct case_result *result;  /* takes the outcomes, the worst of all its subjects' */
    struct case_result *culprit; /* fails in its place, or null */
    bool is_unchanged;           /* so whatever is found is the base's too */
    struct sanitizer_log logs[TOOLS], base_logs[TOOLS];
    char *without_base; /* why the base's code could not be had, or null */
};

/* `base` may be null. */
static inline bool has_same_fingerprint(const struct case_result *result,
                                        const struct case_result *base) {
    return base && base->provenance.fingerprint &&
           g_strcmp0(base->provenance.fingerprint, result->provenance.fingerprint) == 0;
}

void subject_init(struct subject *subject, const struct source *source, struct case_result *result);
void subject_clear(struct subject *subject);

/* Adds the other's defects, and its doubt if this has none. */
void subject_log_take(struct sanitizer_log *log, const struct sanitizer_log *other);

/* Writes into its cases. */
void subject_judge(const struct subject *subject);

#endif
