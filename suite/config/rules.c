#include "config/rules.h"

#include "util/git.h"
#include "util/process.h"
#include "util/text.h"

static char *pull_request_target(void) {
    static const char *const variables[] = {"GITHUB_BASE_REF",
                                            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]) && *g_getenv(variables[i]))
            return g_strconcat("origin/", g_getenv(variables[i]), NULL);
    return NULL;
}

static char *implied_target(struct rules *rules) {
    static const char *const usual[] = {"origin/HEAD", "origin/main", "origin/master", "main",
                                        "master"};
    const char *project = rules->settings->project;
    g_autofree char *named = pull_request_target();
    char *commit = named ? git_commit_of(project, named, NULL) : NULL;
    if (named && !commit)
        g_ptr_array_add(rules->gate_edits,
                        g_strdup_printf("unknown, because %s was not fetched; check out the whole "
                                        "history to have them listed",
                                        named));
    for (size_t i = 0; !named && !commit && i < G_N_ELEMENTS(usual); i++)
        commit = git_commit_of(project, usual[i], NULL);
    return commit;
}

/* A file that the target lacks, or has in a form that cannot be read, declares nothing there. */
static void mark_merged(struct rules *rules, const char *target) {
    g_autofree char *object = g_strconcat(target, ":./" DECLARATIONS_FILE, NULL);
    g_autofree char *text = GIT(NULL, "-C", rules->settings->project, "show", object);
    g_autoptr(GPtrArray) merged = text ? declarations_parse(object, text, NULL) : NULL;
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; merged && i < merged->len; i++)
        g_hash_table_add(lines, declaration_describe(g_ptr_array_index(merged, i)));
    for (size_t i = 0; i < rules->declarations->len; i++) {
        struct declaration *declaration = g_ptr_array_index(rules->declarations, i);
        g_autofree char *line = declaration_describe(declaration);
        declaration->merged |= g_hash_table_contains(lines, line);
    }
}

/* Where no target is named, work may go to a branch of any name. What this branch shares with any
 * other is older than the change. */
static void mark_older_than_branch(struct rules *rules) {
    g_auto(GStrv) forks = git_branch_forks(rules->settings->project);
    for (char **fork = forks; *fork; fork++)
        mark_merged(rules, *fork);
}

static void list_declarations(struct rules *rules) {
    for (size_t i = 0; i < rules->declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(rules->declarations, i);
        g_autofree char *line = declaration_describe(declaration);
        if (!declaration->merged)
            g_ptr_array_add(rules->gate_edits, g_strconcat("declared: ", line, NULL));
    }
}

/* Each line that is no comment, with the section that it stands in. */
static void list_settings_edits(struct rules *rules, const char *fork) {
    g_autofree char *file = g_path_get_basename(rules->settings->path), *section = g_strdup("");
    g_auto(GStrv) lines = git_diff_lines(rules->settings->project, fork, file);
    for (char **line = lines; *line; line++) {
        char mark = **line, *text = g_strstrip(*line + 1);
        if (!*text || strchr("#;", *text))
            continue;
        if (*text == '[') {
            g_free(section);
            section = g_strconcat(text, " ", NULL);
        }
        if (mark != ' ')
            g_ptr_array_add(rules->gate_edits,
                            g_strdup_printf("%s %s: %s%s", file, mark == '+' ? "gains" : "loses",
                                            *text == '[' ? "" : section, text));
    }
}

static void list_baseline_edits(struct rules *rules, const char *fork) {
    g_autofree char *folder = g_canonicalize_filename(rules->settings->baselines, NULL);
    g_autofree char *files = g_build_filename(folder, "*", "baseline.json", NULL);
    g_auto(GStrv) paths = git_changed_paths(rules->settings->project, fork, files);
    for (char **path = paths; *path; path++)
        g_ptr_array_add(rules->gate_edits, g_strconcat("baseline edited: ", *path, NULL));
}

struct rules *rules_load(const struct settings *settings, const char *target, GError **error) {
    g_autoptr(Rules) rules = g_new(struct rules, 1);
    g_autofree char *path = settings_project_path(settings, DECLARATIONS_FILE);
    *rules = (struct rules){.settings = settings,
                            .declarations = declarations_load(path, error),
                            .gate_edits = g_ptr_array_new_with_free_func(g_free),
                            .notes = g_ptr_array_new_with_free_func(g_free)};
    if (!rules->declarations)
        return NULL;
    g_autofree char *commit =
        target ? git_commit_of(settings->project, target, error) : implied_target(rules);
    rules->has_target = commit;
    if (!commit && rules->declarations->len)
        g_ptr_array_add(
            rules->notes,
            g_strdup("No target branch was found, so no declaration in " DECLARATIONS_FILE
                     " excuses anything; name the branch with --target."));
    if (!commit)
        return target ? NULL : g_steal_pointer(&rules);
    /* A shallow clone has no merge base. */
    g_autofree char *fork = GIT(NULL, "-C", settings->project, "merge-base", commit, "HEAD");
    list_baseline_edits(rules, fork ? fork : commit);
    list_settings_edits(rules, fork ? fork : commit);
    mark_merged(rules, commit);
    g_autofree char *named = pull_request_target();
    if (!target && !named && rules->declarations->len)
        mark_older_than_branch(rules);
    list_declarations(rules);
    return g_steal_pointer(&rules);
}

static bool is_left_out(const struct rules *rules, const char *name) {
    return rules->left_out && g_hash_table_contains(rules->left_out, name);
}

/* The shard that has a renamed case answers for its former names. */
static bool was_renamed_in_other_shard(const struct rules *rules, const struct results *run,
                                       const char *name) {
    for (size_t i = 0; i < rules->declarations->len; i++) {
        const struct declaration *declaration = g_ptr_array_index(rules->declarations, i);
        if (!declaration->to || !is_left_out(rules, declaration->to))
            continue;
        g_autoptr(GPtrArray) names =
            declarations_former_names(rules->declarations, declaration->to, run->by_name);
        if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            return true;
    }
    return false;
}

bool rules_cover(const struct rules *rules, const struct results *run, const char *name) {
    return name_matches_any(rules->filters, name) && !json_object_get(run->unchanged, name) &&
           !is_left_out(rules, name) && !was_renamed_in_other_shard(rules, run, name);
}

void rules_free(struct rules *rules) {
    if (!rules)
        return;
    g_clear_pointer(&rules->declarations, g_ptr_array_unref);
    g_ptr_array_unref(rules->gate_edits);
    g_ptr_array_unref(rules->notes);
    g_free(rules->rerun_prefix);
    g_free(rules->base_label);
    g_free(rules);
}
