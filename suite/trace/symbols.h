/* From kernels' symbols to names that people can read. Returned strings are the caller's. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "util/error.h"

/* In UTF-8, and without the hashes that nvcc puts into the names of file-local things. */
char *symbol_identity(const char *symbol);

/* A regular expression for the whole of each symbol that has this identity. */
char *symbol_pattern(const char *identity);

/* For a table with identities as its keys, one from each to its name. A name that is shortened, or
 * that two symbols would share, ends in ~ and a digest of its symbol. */
GHashTable *symbols_name(GHashTable *identities);

/* For one of those names, keys that another program's kernel shares if it alone took this one's
 * place: first among those that differ in a template's numbers, then in any of its arguments. */
json_t *symbols_kin(const char *name, GHashTable *names);

#endif
