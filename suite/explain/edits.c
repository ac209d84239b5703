#include "explain/edits.h"

#include "util/git.h"

struct edits {
    const char *root, *commit;
    GHashTable *diffs; /* by file */
};

struct edits *edits_new(const char *root, const char *commit) {
    struct edits edits = {root, commit,
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev)};
    return g_memdup2(&edits, sizeof edits);
}

void edits_free(struct edits *edits) {
    g_hash_table_unref(edits->diffs);
    g_free(edits);
}

/* `file` is interned. */
static char **diff_of(struct edits *edits, const char *file) {
    if (!g_hash_table_contains(edits->diffs, file))
        g_hash_table_insert(edits->diffs, (char *)file,
                            edits->commit ? git_diff_lines(edits->root, edits->commit, file)
                                          : g_new0(char *, 1));
    return g_hash_table_lookup(edits->diffs, file);
}

int edits_follow(struct edits *edits, const char *file, int line) {
    int before = 0, after = 0;
    for (char **text = diff_of(edits, file); *text; text++) {
        before += **text != '+';
        after += **text != '-';
        if (before == line && **text != '+')
            return **text == '-' ? -line : after;
    }
    return line;
}

struct caller edits_find_added(struct edits *edits, const char *files, const char *pattern) {
    g_auto(GStrv) changed =
        edits->commit ? git_changed_paths(edits->root, edits->commit, ".") : NULL;
    struct caller found = {0};
    size_t count = 0;
    for (char **printed = changed; printed && *printed; printed++) {
        g_autofree char *file = git_unquote(*printed);
        int line = 0;
        if (!g_regex_match_simple(files, file, G_REGEX_RAW, 0))
            continue;
        for (char **text = diff_of(edits, g_intern_string(file)); *text; text++) {
            line += **text != '-';
            if (**text == '+' && g_regex_match_simple(pattern, *text + 1, G_REGEX_RAW, 0) &&
                !count++)
                found = (struct caller){.file = g_intern_string(file), line};
        }
    }
    return count == 1 ? found : (struct caller){0};
}
