/* INI files as people type them, with errors that name the line. */
#ifndef CONFIG_INI_H
#define CONFIG_INI_H

#include "util/error.h"

enum { INI_LIMIT_MIB = 1 };

/* Called in the file's order for each section's header, with a null key, and then for each of its
 * keys. Keys are in lower case. A value is one line, without comments. A command (trace, exec or
 * build) has lost any quotes around the whole of it; other values have not, as they may be lists.
 * An error that the visitor sets gets the line's number. */
typedef bool ini_visitor(void *data, const char *section, const char *key, const char *value,
                         GError **error);

/* `name` goes in front of errors. */
bool ini_visit_text(const char *name, const char *text, ini_visitor *visit, void *data,
                    GError **error);
bool ini_visit_file(const char *path, ini_visitor *visit, void *data, GError **error);

/* A value without its quotes, for keys that hold neither free text nor a list. */
char *ini_word(const char *value);

#endif
