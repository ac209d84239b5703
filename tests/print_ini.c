/* Prints what the runner reads in an INI file, as lines of JSON: section, key, value and word. */
#include "config/ini.h"

#include <stdio.h>

static bool print(G_GNUC_UNUSED void *data, const char *section, const char *key, const char *value,
                  GError **error) {
    if (g_strcmp0(key, "refused") == 0)
        return FAIL(error, "as asked");
    g_autofree char *word = value ? ini_word(value) : NULL;
    g_autoptr(json_t) entry = json_pack("[ss?s?s?]", section, key, value, word);
    return json_dumpf(entry, stdout, JSON_ENSURE_ASCII) == 0 && putchar('\n');
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 2 && ini_visit_file(argv[1], print, NULL, &error))
        return 0;
    fputs(error ? error->message : "", stderr);
    return 2;
}
