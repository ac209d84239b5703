#ifndef STORE_MIGRATION_H
#define STORE_MIGRATION_H

#include "util/error.h"

/* Turns a document of format 1 into format 2, in place. What is malformed is left to the reader. */
void migrate_format_1(json_t *document);

#endif
