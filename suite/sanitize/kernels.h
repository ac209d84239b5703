/* A kernel's symbol, as trace/symbols.h gives its identity, in compute-sanitizer's terms. Returned
 * strings are the caller's. */
#ifndef SANITIZE_KERNELS_H
#define SANITIZE_KERNELS_H

#include <glib.h>

/* Its function, as in "ops::blur": what all its variants share, and what a defect names. */
char *kernel_function(const char *symbol);

/* Values of --kernel-name: for it alone, and for all its variants. */
char *kernel_filter(const char *symbol);
char *kernel_filter_for_variants(const char *symbol);

#endif
