#include "report/rerun.h"

#include "report/names.h"
#include "util/text.h"

#include <string.h>

#define FILTER " --filter "
enum { SHORT_FILTERS = 120, MOST_FILTERS = 8 };

static GPtrArray *names_to_rerun(const struct comparison *comparison, char **prefix) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < comparison->cases->len; i++) {
        const struct judged_case *judged = comparison_case(comparison, i);
        if (!judged->rerun)
            continue;
        /* A case's own command ends in its filter, and that option can be repeated. */
        g_autofree char *word = text_shell_word(judged->name);
        size_t length = strlen(judged->rerun), ending = strlen(FILTER) + strlen(word);
        if (!*prefix)
            *prefix = g_strndup(judged->rerun, length - MIN(length, ending));
        g_ptr_array_add(names, g_strdup(judged->name));
    }
    return names;
}

static char *as_options(const GPtrArray *patterns) {
    GString *options = g_string_new(NULL);
    for (size_t i = 0; i < patterns->len; i++) {
        g_autofree char *word = text_shell_word(patterns->pdata[i]);
        g_string_append_printf(options, FILTER "%s", word);
    }
    return g_string_free(options, FALSE);
}

char *rerun_command(const struct comparison *comparison) {
    g_autofree char *prefix = NULL;
    g_autoptr(GPtrArray) names = names_to_rerun(comparison, &prefix);
    g_autofree char *options = as_options(names);
    return prefix ? g_strconcat(prefix, options, NULL) : NULL;
}

/* Each gives a pattern that takes in all that its argument does. */
typedef char *widening(const char *pattern);

static char *all_after(const char *pattern, const char *end) {
    return end ? g_strdup_printf("%.*s*", (int)(end - pattern), pattern) : g_strdup(pattern);
}

static char *any_kernel(const char *pattern) {
    return g_str_has_prefix(pattern, "kernel/") ? g_strdup("kernel/*")
                                                : all_after(pattern, strstr(pattern, KERNEL_PART));
}

static char *any_file(const char *pattern) {
    const char *test = strstr(pattern, "::");
    return test ? g_strconcat("*", test, NULL) : g_strdup(pattern);
}

static char *any_parameters(const char *pattern) {
    return all_after(pattern, strchr(pattern, '['));
}

static char *whole_workload(const char *pattern) {
    const char *slash = *pattern == '*' ? NULL : strchr(pattern, '/');
    return all_after(pattern, slash ? slash + 1 : NULL);
}

static GPtrArray *widened(GPtrArray *patterns, widening *widen) {
    GPtrArray *wider = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < patterns->len; i++) {
        g_autofree char *pattern = widen(patterns->pdata[i]);
        if (g_hash_table_contains(seen, pattern))
            continue;
        g_hash_table_add(seen, pattern);
        g_ptr_array_add(wider, g_steal_pointer(&pattern));
    }
    g_ptr_array_unref(patterns);
    return wider;
}

char *rerun_command_in_short(const struct comparison *comparison) {
    static widening *const widenings[] = {any_kernel, any_file, any_parameters, whole_workload};
    g_autofree char *prefix = NULL;
    g_autoptr(GPtrArray) patterns = names_to_rerun(comparison, &prefix);
    for (size_t step = 0; prefix; step++) {
        g_autofree char *options = as_options(patterns);
        bool is_last = step == G_N_ELEMENTS(widenings);
        if (strlen(options) <= SHORT_FILTERS || (is_last && patterns->len <= MOST_FILTERS))
            return g_strconcat(prefix, options, NULL);
        if (is_last)
            break;
        patterns = widened(patterns, widenings[step]);
    }
    return g_steal_pointer(&prefix);
}
