/* A case's `kin` holds the keys by which it is found again under another name. */
#ifndef STORE_KIN_H
#define STORE_KIN_H

#include "util/array.h"
#include "util/error.h"

/* The `kin` of one of a kernel's sizes, by its place among them. The digest is of them all. */
json_t *kin_by_place(const char *kernel, const json_t *kernel_kin, size_t place, size_t places,
                     guint32 digest);
/* Whether a later case takes an earlier one's place. A kernel does so only if neither side has the
 * other's name. A retuned size does so anyway, since it may have the name of another, and so does
 * all within a test: such a `kin` starts with a number, which tells one case from its successor. */
bool kin_succeeds(const json_t *later, const json_t *earlier, bool is_either_name_shared);

/* A new row of parameters renames most of a suite's cases, so none may search all the others. */
GHashTable *kin_index_new(void);
/* Borrows the `kin`, which may be null. */
void kin_index_add(GHashTable *index, const json_t *kin, guint position);
/* The positions of all that share a key with it, in order. Only those can succeed it, or it them.
 */
GArray *kin_index_find(GHashTable *index, const json_t *kin);

#endif
