/* Parts of CUDA, from a toolkit or else from NVIDIA's wheels. The caller frees each path, which is
 * absolute, since a base runs in its own folder. Null if there is none. */
#ifndef UTIL_TOOLKIT_H
#define UTIL_TOOLKIT_H

/* Such as nvdisasm. */
char *toolkit_find_program(const char *name);

/* One that a driver for this major version of CUDA can run. */
char *toolkit_find_cupti(int driver_major);

#endif
