/* Other tools' benchmark results, read by scripts/import_results.py. */
#ifndef MEASURE_EXEC_H
#define MEASURE_EXEC_H

#include "measure/catalog.h"

/* Runs the settings' `exec` command once in the request's folder, with {out} replaced by a fresh
 * path, and imports what it wrote there. */
struct results *exec_round(const struct request *request, GError **error);

#endif
