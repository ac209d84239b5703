#include "gate/revisions.h"

#include "revision/lineage.h"
#include "revision/tree.h"
#include "source/harness.h"
#include "store/identity.h"
#include "util/advice.h"
#include "util/git.h"
#include "util/text.h"
#include "util/timesheet.h"

struct revision {
    char *commit;
    const char *program; /* the one that it is limited to, "" for that of [general], or null */
    json_t *parameters;
    GPtrArray *borrowed; /* the candidate's harness, or null */
    GPtrArray *trees;    /* one for each program, since each has its own build */
    struct side *side;
    GError *failure;
};

struct revisions {
    const struct request *candidate;
    GPtrArray *known; /* struct revision */
    struct lineage *lineage;
    bool are_suspects;
    void (*meanwhile)(void *data);
    void *meanwhile_data;
};

static void revision_free(void *data) {
    struct revision *revision = data;
    side_free(revision->side);
    g_ptr_array_unref(revision->trees);
    json_decref(revision->parameters);
    g_clear_pointer(&revision->borrowed, g_ptr_array_unref);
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

void revisions_meanwhile(struct revisions *revisions, void (*work)(void *data), void *data) {
    revisions->meanwhile = work;
    revisions->meanwhile_data = data;
}

static void *work_meanwhile(void *data) {
    const struct revisions *revisions = data;
    if (revisions->meanwhile)
        revisions->meanwhile(revisions->meanwhile_data);
    return NULL;
}

static struct tree *build(const struct revisions *revisions, const struct revision *revision,
                          const struct request *candidate, const char *name, GError **error) {
    GThread *thread = g_thread_new("meanwhile", work_meanwhile, (void *)revisions);
    struct tree *tree = tree_build(candidate, revision->commit, revision->borrowed, name, error);
    TIMESHEET("waiting for the checks that ran beside a build");
    g_thread_join(thread);
    return tree;
}

static struct source *open_source(const struct revisions *revisions, struct revision *revision,
                                  const struct request *candidate, const char *name,
                                  GError **error) {
    struct tree *tree = build(revisions, revision, candidate, name, error);
    if (!tree)
        return NULL;
    g_ptr_array_add(revision->trees, tree);
    tree->request.observing.has_our_harness = revision->borrowed != NULL;
    tree->request.parameters = candidate->parameters ? revision->parameters : NULL;
    const char *parameter;
    json_t *value;
    json_object_foreach (tree->request.parameters, parameter, value)
        if (g_path_is_absolute(json_string_value(value)) &&
            g_file_test(json_string_value(value), G_FILE_TEST_IS_REGULAR))
            plan_add(tree->plan, PLAN_KEPT, json_string_value(value));
    return source_open(&tree->request, error);
}

static bool was_added_since(const struct request *candidate, const char *commit) {
    if (!candidate->program->name)
        return false;
    g_autofree char *file = g_path_get_basename(candidate->settings->path);
    g_autofree char *object = g_strconcat(commit, ":./", file, NULL);
    g_autofree char *text = GIT(NULL, "-C", candidate->project, "show", object);
    return !text || !settings_text_has_program(text, candidate->program);
}

/* A program that the change adds is judged if it runs there too, and is otherwise new. One that the
 * base cannot open costs no other its verdict. */
static bool add_source(const struct revisions *revisions, struct revision *revision,
                       const struct request *candidate, const char *name, GError **error) {
    bool keeps_failure = revisions->are_suspects;
    g_autoptr(GError) flaw = NULL;
    g_autoptr(Source) source = open_source(revisions, revision, candidate, name, &flaw);
    bool is_idle = !source || (source->failure && json_array_size(source->listed) == 0);
    if (is_idle && was_added_since(candidate, revision->commit))
        return true;
    if (!source && candidate->program->name && !revision->program && !keeps_failure) {
        struct request there = *candidate;
        there.commit = revision->commit;
        there.shard = (struct shard){0};
        source = source_unopened(&there, flaw->message);
    } else if (!source) {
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
            !add_source(revisions, revision, request, name, &revision->failure))
            return;
    }
    if (revision->side->sources->len)
        side_choose_all(revision->side);
    else
        error_set(&revision->failure, "%s has none of these programs; choose a later base", name);
}

static struct revision *add_revision(struct revisions *revisions, const char *commit,
                                     const char *program, json_t *parameters) {
    struct revision revision = {g_strdup(commit), program, json_incref(parameters),
                                .trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free)};
    g_ptr_array_add(revisions->known, g_memdup2(&revision, sizeof revision));
    return revisions->known->pdata[revisions->known->len - 1];
}

static struct side *side_at(struct revisions *revisions, const char *commit, const char *name,
                            const char *program, json_t *parameters, GError **error) {
    g_autoptr(json_t) anchored = anchor_files(parameters);
    struct revision *revision = NULL;
    for (size_t i = 0; !revision && i < revisions->known->len; i++) {
        struct revision *known = g_ptr_array_index(revisions->known, i);
        if (!known->borrowed && g_str_equal(known->commit, commit) &&
            g_strcmp0(known->program, program) == 0 && json_equal(known->parameters, anchored))
            revision = known;
    }
    if (!revision) {
        revision = add_revision(revisions, commit, program, anchored);
        open_revision(revision, revisions, name);
    }
    if (revision->failure)
        g_propagate_error(error, g_error_copy(revision->failure));
    return revision->failure ? NULL : revision->side;
}

struct side *revisions_side(struct revisions *revisions, const char *commit, const char *name,
                            GError **error) {
    return side_at(revisions, commit, name, NULL, revisions->candidate->parameters, error);
}

struct side *revisions_suspect(struct revisions *revisions, const char *commit, GError **error) {
    g_autofree char *name = g_strdup_printf("%.12s", commit);
    revisions->are_suspects = true;
    return side_at(revisions, commit, name, NULL, revisions->candidate->parameters, error);
}

/* Fingerprints that differ need not mean other code: not every build is reproducible. But one that
 * reproduces the candidate's, by the baseline's toolchain, should have reproduced the baseline's.
 */
static bool check_is_its_code(struct side *side, struct origin origin,
                              const struct case_result *stored, const struct case_result *candidate,
                              GError **error) {
    side_foresee(side, stored->name, stored->provenance.used);
    const char *built = side_fingerprint(side, stored->name),
               *wanted = stored->provenance.fingerprint;
    if (fingerprints_have_same_code(built, wanted))
        return true;
    if (origin.doubt)
        return FAIL(error, "%s", origin.doubt);
    if (!g_hash_table_contains(side->tracks_by_name, stored->name))
        return FAIL(error, "commit %.12s lacks the case; run %s", origin.commit,
                    advise(ADVICE_BASELINE));
    if (wanted && stored->build.code &&
        fingerprints_have_same_code(built, candidate->provenance.fingerprint) &&
        identity_same_toolchain(stored, candidate))
        return FAIL(error,
                    "commit %.12s builds into this run's code, and not into the baseline's; run "
                    "%s if that change is meant",
                    origin.commit, advise(ADVICE_BASELINE));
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
    if (origin.doubt && revisions->candidate->narrowing) /* only the whole can show whose it is */
        json_object_clear(revisions->candidate->narrowing->cleared);
    g_autofree char *name = g_strdup_printf("the baseline's code (%.12s)", origin.commit);
    const char *program = candidate->provenance.program;
    g_autoptr(json_t) set = labels_to_json(stored->provenance.set);
    struct side *side = side_at(revisions, origin.commit, name,
                                g_intern_string(program ? program : ""), set, error);
    return side && check_is_its_code(side, origin, stored, candidate, error) ? side : NULL;
}

static const char *find_commit(void *data, const struct case_result *stored) {
    return lineage_find(((struct revisions *)data)->lineage, stored).commit;
}

struct code_finder revisions_finder(struct revisions *revisions, const char *baseline_path) {
    revisions->lineage = lineage_new(revisions->candidate->root, baseline_path);
    return (struct code_finder){find_code, revisions, find_commit};
}

static void open_harnessed(struct revision *revision, const struct revisions *revisions,
                           const struct request *candidate) {
    revision->borrowed = harness_edits(candidate, revision->commit);
    if (revision->borrowed->len == 0)
        return;
    open_revision(revision, revisions, "the base's code with the new harness");
    if (revision->failure) {
        notice("the new harness does not run on the base's code: %s", revision->failure->message);
        return;
    }
    const struct tree *tree = revision->trees->pdata[0];
    const struct source *source = revision->side->sources->pdata[0];
    if (!harness_leaves_code(candidate, tree->entry.tree, tree->build, source->watch))
        error_set(&revision->failure, "all its code is harness");
}

struct harnessed revisions_harnessed(void *data, const struct source *candidate,
                                     const struct source *base) {
    struct revisions *revisions = data;
    const char *commit = base->request.commit, *name = candidate->request.program->name;
    const char *program = g_intern_string(name ? name : "");
    struct revision *revision = NULL;
    for (size_t i = 0; i < revisions->known->len; i++) {
        struct revision *known = revisions->known->pdata[i];
        if (known->borrowed && known->program == program && g_strcmp0(known->commit, commit) == 0)
            revision = known;
    }
    if (!revision && base->request.observing.plan) {
        revision = add_revision(revisions, commit, program, NULL);
        open_harnessed(revision, revisions, &candidate->request);
    }
    return revision && !revision->failure ? (struct harnessed){revision->side, revision->borrowed}
                                          : (struct harnessed){0};
}
