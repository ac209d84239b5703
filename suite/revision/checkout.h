#ifndef REVISION_CHECKOUT_H
#define REVISION_CHECKOUT_H

#include "util/error.h"

/* Puts a commit's files into a new folder, with its submodules. The folder is a repository of its
 * own that borrows the objects of the one at `root`, which is only read. */
bool checkout_make(const char *root, const char *commit, const char *folder, GError **error);

/* The folders of objects that it borrows. */
GPtrArray *checkout_lenders(const char *folder);

#endif
