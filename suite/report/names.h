/* Cases' names where there is little room. */
#ifndef REPORT_NAMES_H
#define REPORT_NAMES_H

#include <glib.h>

#define KERNEL_PART "/kernel/"

/* Printable, and at most `most` characters. A test's folders go first, then the middle of its
 * kernel's name, then its file, and its own name last. The caller frees it. */
char *name_shortened(const char *name, size_t most);

/* "#case=NAME", which opens its row on the page. The caller frees it. */
char *name_fragment(const char *name);

#endif
