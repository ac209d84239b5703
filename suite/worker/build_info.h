/* What a module was built from, and what it loaded. */
#ifndef WORKER_BUILD_INFO_H
#define WORKER_BUILD_INFO_H

#include "store/build.h"
#include "worker/module.h"

/* The real paths of the module and of all that it needs, as the loader resolved them. */
GPtrArray *module_libraries(const struct module *module);

/* Its compilers and flags, its libraries, and hashes of its and the project's code and data. Its
 * list of kernels is empty. */
struct build module_describe_build(const struct module *module, const char *root);

#endif
