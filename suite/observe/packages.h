/* The Python packages that files belong to, by their installers' own lists. */
#ifndef OBSERVE_PACKAGES_H
#define OBSERVE_PACKAGES_H

#include "util/error.h"

struct package {
    char *name, *version;
    char *list;   /* the path of the list of its files, which each installation writes anew */
    char *source; /* the real folder or file on this machine that it was installed from, or null */
};

/* Null if no package lists the file. What is read once is kept for the rest of the run. */
const struct package *package_of(const char *path);

/* False if the file has been edited since. */
bool package_has_as_installed(const struct package *package, const char *path);

#endif
