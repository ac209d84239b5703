#include "gate/revisions.h"

#include "revision/lineage.h"
#include "revision/tree.h"
#include "store/identity.h"
#include "util/git.h"
#include "util/text.h"

struct revision {
    char *commit;
    const char *program; /* the one that it is limited to, "" for that of [general], or null */
    json_t *parameters;
    GPtrArray *trees; /* one for each program, since each has its own build */
    struct side *side;
    GError *failure;
};

struct revisions {
    const struct request *candidate;
    GPtrArray *known; /* struct revision */
    struct lineage *lineage;
    bool are_suspects;
};

static void revision_free(void *data) {
    struct revision *revision = data;
    side_free(revision->side);
    g_ptr_array_unref(revision->trees);
    json_decref(revision->parameters);
    g_clear_error(&revision->failure);
    g_free(revision->commit);
    g_free(revision);
}

struct revisions *revisions_new(const struct request *candidate) {
    struct revisions revisions = {candidate,
                                  .known = g_ptr_array_new_with_free_func(revision_free)};
    return g_memdup2(&revisions, sizeof revisions);
}

void revisions_free(struct revisions *revisions) {
    if (!revisions)
        return;
    g_ptr_array_unref(revisions->known);
    lineage_free(revisions->lineage);
    g_free(revisions);
}

/* The base runs in its own folder, and must still read the input files that the user named. */
static json_t *anchor_files(json_t *parameters) {
    json_t *anchored = json_object(), *value;
    const char *name;
    json_object_foreach (parameters, name, value) {
        const char *text = json_string_value(value);
        g_autofree char *path = text && g_file_test(text, G_FILE_TEST_IS_REGULAR)
                                    ? g_canonicalize_filename(text, NULL)
                                    : NULL;
        if (text)
            json_object_set_new(anchored, name, text_to_json(path ? path : text));
    }
    return anchored;
}

static struct source *open_source(struct revision *revision, const struct request *candidate,
                                  const char *name, GError **error) {
    struct tree *tree = tree_build(candidate, revision->commit, name, error);
    if (!tree)
        return NULL;
    g_ptr_array_add(revision->trees, tree);
    tree->request.parameters = candidate->parameters ? revision->parameters : NULL;
    g_autoptr(Source) source = source_open(&tree->request, error);
    return source && isolation_check_loaded(&tree->isolation, source->listed, error)
               ? g_steal_pointer(&source)
               : NULL;
}

static bool was_added_since(const struct request *candidate, const char *commit) {
    if (!candidate->program->name)
        return false;
    g_autofree char *file = g_path_get_basename(candidate->settings->path);
    g_autofree char *object = g_strconcat(commit, ":./", file, NULL);
    g_autofree char *text = GIT(NULL, "-C", candidate->project, "show", object);
    return !text || !settings_text_has_program(text, candidate->program);
}

/* A program that the change adds is judged if it runs there too, and is otherwise new. */
static bool add_source(struct revision *revision, const struct request *candidate, const char *name,
                       bool keeps_failure, GError **error) {
    g_autoptr(GError) flaw = NULL;
    g_autoptr(Source) source = open_source(revision, candidate, name, &flaw);
    bool is_idle = !source || (source->failure && json_array_size(source->listed) == 0);
    if (is_idle && !g_error_matches(flaw, TREE_SPOILT_CANDIDATE, 0) &&
        was_added_since(candidate, revision->commit))
        return true;
    if (!source) {
        g_propagate_error(error, g_steal_pointer(&flaw));
        return false;
    }
    if (is_idle && !keeps_failure && !candidate->program->name)
        return FAIL(error, "in the base, %s; it left no results, so check `build`",
                    source->failure);
    return side_add(revision->side, g_steal_pointer(&source), error);
}

static void open_revision(struct revision *revision, const struct revisions *revisions,
                          const char *name) {
    g_autoptr(GArray) requests = request_split(revisions->candidate);
    revision->side = side_new();
    for (size_t i = 0; i < requests->len; i++) {
        const struct request *request = &g_array_index(requests, struct request, i);
        const char *program = request->program->name ? request->program->name : "";
        if ((!revision->program || g_str_equal(revision->program, program)) &&
            !add_source(revision, request, name, revisions->are_suspects, &revision->failure))
            return;
    }
    if (revision->side->sources->len)
        side_choose_all(revision->side);
    else
        error_set(&revision->failure, "%s has none of these programs; choose a later base", name);
}

static struct side *side_at(struct revisions *revisions, const char *commit, const char *name,
                            const char *program, json_t *parameters, GError **error) {
    g_autoptr(json_t) anchored = anchor_files(parameters);
    struct revision *revision = NULL;
    for (size_t i = 0; !revision && i < revisions->known->len; i++) {
        struct revision *known = g_ptr_array_index(revisions->known, i);
        if (g_str_equal(known->commit, commit) && g_strcmp0(known->program, program) == 0 &&
            json_equal(known->parameters, anchored))
            revision = known;
    }
    if (!revision) {
        revision = g_new0(struct revision, 1);
        revision->commit = g_strdup(commit);
        revision->program = program;
        revision->trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
        revision->parameters = json_incref(anchored);
        g_ptr_array_add(revisions->known, revision);
        open_revision(revision, revisions, name);
    }
    if (revision->failure)
        g_propagate_error(error, g_error_copy(revision->failure));
    return revision->failure ? NULL : revision->side;
}

struct side *revisions_side(struct revisions *revisions, const char *revision, GError **error) {
    const struct request *candidate = revisions->candidate;
    g_autofree char *commit = git_commit_of(candidate->root, revision, error);
    return commit ? side_at(revisions, commit, revision, NULL, candidate->parameters, error) : NULL;
}

struct side *revisions_suspect(struct revisions *revisions, const char *commit, GError **error) {
    g_autofree char *name = g_strdup_printf("%.12s", commit);
    revisions->are_suspects = true;
    return side_at(revisions, commit, name, NULL, revisions->candidate->parameters, error);
}

/* Fingerprints that differ need not mean other code: not every build is reproducible. But one that
 * reproduces the candidate's, by the baseline's toolchain, should have reproduced the baseline's.
 */
static bool check_is_its_code(const struct side *side, struct origin origin,
                              const struct case_result *stored, const struct case_result *candidate,
                              GError **error) {
    const char *built = side_fingerprint(side, stored->name),
               *wanted = stored->provenance.fingerprint;
    if (built && g_strcmp0(built, wanted) == 0)
        return true;
    if (origin.doubt)
        return FAIL(error, "%s", origin.doubt);
    if (!g_hash_table_contains(side->tracks_by_name, stored->name))
        return FAIL(error, "commit %.12s lacks the case; run `make baseline`", origin.commit);
    if (built && wanted && g_strcmp0(built, candidate->provenance.fingerprint) == 0 &&
        identity_same_toolchain(stored, candidate))
        return FAIL(error,
                    "commit %.12s builds into this run's code, and not into the baseline's; run "
                    "`make baseline` if that change is meant",
                    origin.commit);
    return true;
}

static struct side *find_code(void *data, const struct case_result *stored,
                              const struct case_result *candidate, GError **error) {
    struct revisions *revisions = data;
    struct origin origin = lineage_find(revisions->lineage, stored);
    if (!origin.commit || (origin.doubt && !stored->provenance.fingerprint)) {
        error_set(error, "%s", origin.doubt);
        return NULL;
    }
    g_autofree char *name = g_strdup_printf("the baseline's code (%.12s)", origin.commit);
    const char *program = candidate->provenance.program;
    g_autoptr(json_t) set = labels_to_json(stored->provenance.set);
    struct side *side = side_at(revisions, origin.commit, name,
                                g_intern_string(program ? program : ""), set, error);
    return side && check_is_its_code(side, origin, stored, candidate, error) ? side : NULL;
}

struct code_finder revisions_finder(struct revisions *revisions, const char *baseline_path) {
    revisions->lineage = lineage_new(revisions->candidate->root, baseline_path);
    return (struct code_finder){find_code, revisions};
}

bool revisions_check(const struct revisions *revisions, GError **error) {
    for (size_t i = 0; i < revisions->known->len; i++) {
        const GError *failure = ((struct revision *)revisions->known->pdata[i])->failure;
        if (failure && failure->domain == TREE_SPOILT_CANDIDATE)
            return FAIL(error, "%s", failure->message);
    }
    return true;
}
