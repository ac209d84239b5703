#include "source/harness.h"

#include "observe/places.h"
#include "observe/variables.h"
#include "store/launches.h"
#include "util/files.h"
#include "util/git.h"
#include "util/text.h"

#include <fnmatch.h>

#define USUAL_HARNESS "(^|/)(tests?|bench|benchmarks?)/|(^|/)(test_[^/]*|[^/]*_test|conftest)\\.py$"
#define CODE "(?<!/setup)\\.(py|pyx|c|cc|cpp|cxx|cu|cuh|h|hh|hpp|inl|ptx|f90|cuf|jl|rs|go)$"

/* A pattern is from the project's folder, and takes in all below what it matches. */
static bool is_named(const struct request *request, const char *path) {
    g_autofree char *whole = g_build_filename(request->root, path, NULL);
    g_auto(GStrv) patterns = g_strsplit_set(request->program->harness, " ,\t", -1);
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *folder = g_regex_replace(special, request->project, -1, 0, "\\\\\\0", 0, NULL);
    for (char **pattern = patterns; *pattern; pattern++) {
        g_autofree char *absolute = g_canonicalize_filename(*pattern, folder);
        if (**pattern && fnmatch(absolute, whole, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static bool is_harness(const struct request *request, const char *path) {
    return request->program->harness ? is_named(request, path)
                                     : g_regex_match_simple(USUAL_HARNESS, path, G_REGEX_RAW, 0);
}

/* A module's digests say whether its problem changed, and what --exec times is its own affair. */
GPtrArray *harness_edits(const struct request *candidate, const char *commit) {
    const struct program *program = candidate->program;
    GPtrArray *edits = g_ptr_array_new_with_free_func(g_free);
    if (!program->trace && !(program->exec && program->harness))
        return edits;
    g_auto(GStrv) changed = git_changed_paths(candidate->root, commit, ".");
    for (char **printed = changed; *printed; printed++) {
        g_autofree char *path = git_unquote(*printed);
        if (*path && is_harness(candidate, path) && !strstr(path, "__pycache__/"))
            g_ptr_array_add(edits, g_steal_pointer(&path));
    }
    return edits;
}

bool harness_may_hide_edit(const struct request *candidate, const char *commit) {
    g_autoptr(GPtrArray) own = harness_edits(candidate, commit);
    g_autoptr(GPtrArray) all =
        own->len ? git_edited_since(candidate->root, commit, candidate->settings->baselines) : NULL;
    for (size_t i = 0; all && i < all->len; i++)
        if (!is_harness(candidate, all->pdata[i]))
            return true;
    return false;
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

/* C++ gives each variant a symbol of its own. A JIT compiler's code changes with the arguments. */
bool harness_changes_kernel(const struct source *base, const struct source *candidate,
                            const char *kernel, const GPtrArray *files) {
    const json_t *before = json_object_get(base->kernel_codes, kernel);
    const json_t *after = json_object_get(candidate->kernel_codes, kernel);
    if (before && after &&
        (json_equal(before, after) || json_is_true(json_object_get(after, "is_mangled"))))
        return !json_equal(before, after);
    return kernel_has_code(kernel) && is_named_in(candidate->request.root, files, kernel);
}

static bool read_other_code(const struct request *candidate, const char *root,
                            const struct watch *watch) {
    g_autoptr(GPtrArray) paths = watch ? watch_paths(watch, WAS_READ) : g_ptr_array_new();
    for (size_t i = 0; i < paths->len; i++) {
        g_autofree char *source = place_source_of(paths->pdata[i]);
        const char *rest = path_below(root, source);
        if (rest && *rest && !(watch_usage(watch, source) & WAS_WRITTEN) &&
            g_regex_match_simple(CODE, rest, G_REGEX_RAW, 0) && !is_harness(candidate, rest + 1))
            return true;
    }
    return false;
}

bool harness_leaves_code(const struct request *candidate, const char *root,
                         const struct watch *build, const struct watch *rounds) {
    return candidate->program->harness || read_other_code(candidate, root, build) ||
           read_other_code(candidate, root, rounds);
}
