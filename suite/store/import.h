/* Other tools' benchmark results, read by scripts/import_results.py (docs/reference.md). */
#ifndef STORE_IMPORT_H
#define STORE_IMPORT_H

#include "store/results.h"

/* `bound` is "host", "device", or null for each tool's own. With `one_round`, all of a case's
 * times make one round. The machine is a CPU called "unknown" unless the files name a GPU. */
struct results *import_files(char *const *paths, const char *bound, bool one_round, GError **error);
/* Python is slow to start, so it stays for the next import, until this. */
void import_end(void);

/* Tells the user what the import had to make do with, such as summaries without samples. */
void import_show_notes(const struct results *results);

#endif
