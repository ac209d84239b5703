#include "explain/kernel_edits.h"

#include "explain/cubins.h"
#include "observe/variables.h"
#include "trace/survey.h"
#include "trace/symbols.h"
#include "util/text.h"

static char *digest_in(const struct survey *survey, const char *name, const char *wanted) {
    g_autoptr(json_t) kernels = survey_kernels(survey, name, NULL);
    struct cubins *cubins = cubins_open(survey->cubins);
    char *digest = NULL;
    for (size_t i = 0; !digest && i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (!json_text(kernel, "symbol") || g_strcmp0(json_text(kernel, "name"), wanted) != 0)
            continue;
        g_autofree char *identity = symbol_identity(json_text(kernel, "symbol"));
        const struct kernel_code *code = cubins_find(cubins, identity, 0);
        digest = code ? kernel_code_digest(code) : NULL;
    }
    cubins_free(cubins);
    return digest;
}

static char *digest_of(struct source *source, const char *name, const char *kernel) {
    g_autoptr(json_t) cases = json_array();
    for (size_t i = 0; i < json_array_size(source->listed); i++)
        if (g_strcmp0(json_text(json_array_get(source->listed, i), "name"), name) == 0)
            json_array_append(cases, json_array_get(source->listed, i));
    struct survey *survey = survey_new();
    char *digest = source->kind->survey && source->kind->survey(source, cases, survey, NULL)
                       ? digest_in(survey, name, kernel)
                       : NULL;
    survey_free(survey);
    return digest;
}

static bool is_named_in(const char *root, const GPtrArray *files, const char *name) {
    g_autoptr(GRegex) last_word = g_regex_new("(\\w+)(<.*|\\(.*)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(last_word, name, 0, &match))
        return true;
    g_autofree char *word = g_match_info_fetch(match, 1);
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(root, files->pdata[i], NULL);
        variables_find_in_file((char *[]){word, NULL}, path, found);
    }
    return g_hash_table_size(found);
}

bool kernel_was_edited(struct source *base, const char *base_name, struct source *candidate,
                       const char *name, const char *kernel, const GPtrArray *files) {
    g_autofree char *after = digest_of(candidate, name, kernel);
    g_autofree char *before = after ? digest_of(base, base_name, kernel) : NULL;
    return before ? !g_str_equal(before, after)
                  : is_named_in(candidate->request.root, files, kernel);
}
