/* What kind of file a recorded path is. */
#ifndef OBSERVE_PLACES_H
#define OBSERVE_PLACES_H

#include "util/error.h"

/* In a Python or conda environment, wherever that is kept. */
bool place_is_in_environment(const char *path);
/* In the system's folders or the active conda environment, unless a repository there holds it. */
bool place_is_the_systems(const char *path, const char *root);
/* Kept by a tool or by the system for its own use, and changing from run to run. */
bool place_is_transient(const char *path);

/* An ELF file, a static library, or CUDA's fat binary. */
bool place_holds_machine_code(const char *path);

/* For Python's compiled file, its source. Otherwise a copy. */
char *place_source_of(const char *path);

/* Adds what changes whenever the file, the link or the folder's names do, without reading it. */
void place_add_stamp(GChecksum *hash, const char *path);

#endif
