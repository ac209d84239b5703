#include "store/import.h"

#include "util/files.h"
#include "util/resident.h"
#include "util/text.h"

#define PATIENCE_S 86400.0 /* a file may be a pipe */

static struct resident *importer;

/* The user's Python settings and packages are for their benchmarks, so -E and -S leave them out. */
static struct resident *start_importer(GError **error) {
    g_autofree char *script = file_in_home("scripts/import_results.py");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "python3", "-BES", script, NULL);
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++)
        g_strv_builder_add(words, measure_kinds[measure].key);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return resident_start((const char *const *)argv, (struct place){0}, error);
}

void import_end(void) {
    g_free(resident_finish(g_steal_pointer(&importer), 0));
}

/* See scripts/importers/command.py. */
static char *ask_importer(char *const *paths, const char *bound, bool one_round, GError **error) {
    if (!importer && !(importer = start_importer(error)))
        return NULL;
    g_autoptr(GString) request = g_string_new(NULL);
    g_string_printf(request, "%s %d", bound ? bound : "", one_round);
    for (char *const *path = paths; *path; path++) {
        g_autofree char *word = g_base64_encode((const guchar *)*path, strlen(*path));
        g_string_append_printf(request, " %s", word);
    }
    char *reply = resident_ask(importer, g_string_append_c(request, '\n')->str, PATIENCE_S);
    if (reply)
        return reply;
    g_autofree char *ending = resident_finish(g_steal_pointer(&importer), PATIENCE_S);
    error_set(error, "python3 %s", ending ? ending : "gave no answer");
    return NULL;
}

struct results *import_files(char *const *paths, const char *bound, bool one_round,
                             GError **error) {
    g_autofree char *text = ask_importer(paths, bound, one_round, error);
    if (!text) {
        g_prefix_error(error, "importing needs Python 3.8 or newer as python3: ");
        return NULL;
    }
    g_autoptr(json_t) document = json_loads(text, 0, NULL);
    if (!json_text(document, "refusal"))
        return results_from_json(document, error);
    error_set(error, "%s", json_text(document, "refusal"));
    return NULL;
}

void import_show_notes(const struct results *results) {
    const json_t *notes = json_object_get(results->imported, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        notice("note: %s", json_string_value(json_array_get(notes, i)));
}
