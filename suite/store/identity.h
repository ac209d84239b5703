/* What two measurements of a case have in common. */
#ifndef STORE_IDENTITY_H
#define STORE_IDENTITY_H

#include "store/results.h"

enum identity { CODE_UNKNOWN, CODE_IDENTICAL, CODE_CHANGED };

/* By fingerprints, or where a file has none, by its hashes and parameters. */
enum identity identity_of_code(const struct case_result *base, const struct case_result *candidate);

/* Code that nothing identifies counts as changed, unless its tree is the base's. */
bool identity_may_have_changed(const struct case_result *base, const struct case_result *candidate);

/* A parameter makes no other problem if the inputs and outputs are the same, nor does one that only
 * one side has, if the inputs are. */
bool identity_same_problem(const struct case_result *base, const struct case_result *candidate);

/* The timers, if both are known. */
bool identity_same_timer(const struct case_result *base, const struct case_result *candidate);

/* False if a compiler, its flags or a system library is known to differ. */
bool identity_same_toolchain(const struct case_result *base, const struct case_result *candidate);

/* Adds a line such as "compiler 12.4.131 -> 13.0.88" for each of those that does. */
void identity_list_toolchain_changes(const struct case_result *base,
                                     const struct case_result *candidate, GPtrArray *lines);

/* The same for two sets of labels, of libraries or packages. */
void identity_list_library_changes(const GArray *before, const GArray *after, GPtrArray *lines);

/* Such as "driver 570.86 -> 580.65": what changed since the stored case that its code, built here,
 * cannot show. Null if nothing did. */
char *identity_software_change(const struct results *base, const struct case_result *stored,
                               const struct results *run, const struct case_result *candidate);

/* Adds "what before -> after" if both are known, and differ. */
void identity_note_change(GPtrArray *lines, const char *what, const char *before,
                          const char *after);

/* A test that is named by its parameters' positions has their values' digest as its problem, and so
 * has all within it. Null stands for none. */
void identity_set_test_values(struct case_result *result, const char *values);
const char *identity_test_values(const struct case_result *result);
/* Whether one has only inherited the other's name. Either may be null. */
bool identity_is_other_test(const struct case_result *one, const struct case_result *other);

#endif
