/* INI files as people type them, with errors that name the line. */
#ifndef CONFIG_INI_H
#define CONFIG_INI_H

#include "util/error.h"

enum { INI_LIMIT_MIB = 1 };

/* Called for each section's header, with a null key, and then for each of its keys. Keys are in
 * lower case. A comment that starts with " ;" is already gone from the value. */
typedef bool ini_visitor(void *data, const char *section, const char *key, const char *value,
                         GError **error);

/* `name` goes in front of errors. */
bool ini_visit_text(const char *name, const char *text, ini_visitor *visit, void *data,
                    GError **error);
bool ini_visit_file(const char *path, ini_visitor *visit, void *data, GError **error);

/* A value without its # comment and its quotes, for keys that do not hold free text. */
char *ini_word(const char *value);

#endif
