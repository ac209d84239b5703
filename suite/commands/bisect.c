#include "bisect/answer.h"
#include "bisect/repository.h"
#include "commands/commands.h"
#include "commands/setup.h"
#include "explain/explain.h"
#include "util/progress.h"

/* All that a bisection borrows. */
struct inquiry {
    struct narrowing narrowing;
    struct setup *setup;
    struct rules *rules;
    struct repository repository;
};

static void inquiry_clear(struct inquiry *inquiry) {
    revisions_free(inquiry->repository.revisions);
    rules_free(inquiry->rules);
    setup_free(inquiry->setup);
}

static bool find_range(const struct setup *setup, struct range *range, GError **error) {
    const struct options *options = setup->options;
    if (!setup->root)
        return FAIL(error, "%s is in no git repository; run this in a clone", setup->project);
    if (!repository_range(setup->root, options->good, options->bad ? options->bad : "HEAD", range,
                          error))
        return false;
    if (setup->request.dirty && !options->bad)
        notice("uncommitted edits are left out; `kernelgate regress --base HEAD` judges those");
    return true;
}

static struct bisection *search(struct inquiry *inquiry, const struct options *options,
                                GError **error) {
    struct range range;
    if (!options->good) {
        error_set(error, "name a revision from before the loss, with --good REV or GOOD=REV");
        return NULL;
    }
    struct setup *setup = inquiry->setup = setup_new(options, error);
    inquiry->rules = setup ? setup_rules(setup, error) : NULL;
    if (!inquiry->rules || !setup_device(setup, true, error) || !find_range(setup, &range, error))
        return NULL;
    inquiry->narrowing.filters = options->filters;
    setup->request.narrowing = &inquiry->narrowing;
    inquiry->repository = (struct repository){setup->root, revisions_new(&setup->request)};
    struct gate gate = {.rules = inquiry->rules, .first_rounds = setup->rounds};
    return bisection_run(&gate, repository_commits(&inquiry->repository), range, error);
}

static void explain_step(struct inquiry *inquiry, const struct bisection *found) {
    if (found->outcome != OUTCOME_FOUND && found->outcome != OUTCOME_HIDDEN)
        return;
    const struct part *step = &g_array_index(found->parts, struct part, 0);
    struct commits commits = repository_commits(&inquiry->repository);
    struct gate gate = {.candidate = commits.side(commits.data, step->range.bad, NULL),
                        .base_side = commits.side(commits.data, step->range.good, NULL)};
    for (size_t i = 0; gate.candidate && gate.base_side && i < found->duels->len; i++) {
        struct comparison *comparison = ((struct duel *)found->duels->pdata[i])->comparison;
        guint index;
        if (g_ptr_array_find(comparison->cases, step->judged, &index))
            explain_one(&gate, comparison, comparison_case(comparison, index));
    }
}

static void print_json(json_t *document) {
    json_dumpf(document, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
    putchar('\n');
    json_decref(document);
}

static void print_answer(const struct setup *setup, const struct bisection *found, bool as_json) {
    g_autofree char *prefix = setup_rerun_prefix(setup, "bisect");
    g_autoptr(GString) text = g_string_new(NULL);
    struct answer answer = {found, setup->root, prefix};
    if (found->duels->len && results_tested_no_gpu(((struct duel *)found->duels->pdata[0])->base))
        notice(NO_GPU_TESTED);
    if (as_json)
        print_json(answer_to_json(&answer));
    else
        answer_render_text(&answer, text);
    fputs(text->str, stdout);
}

static int bisect(const struct options *options, GError **error) {
    bool as_json = options->format && g_ascii_strcasecmp(options->format, "json") == 0;
    if (options->format && !as_json && g_ascii_strcasecmp(options->format, "table") != 0) {
        error_set(error, "--format: '%s' is none of table, json", options->format);
        return EXIT_UNJUDGED;
    }
    struct inquiry inquiry = {0};
    struct bisection *found = search(&inquiry, options, error);
    int status = found && found->outcome == OUTCOME_FOUND ? EXIT_PASSED : EXIT_UNJUDGED;
    if (found)
        explain_step(&inquiry, found);
    progress_clear();
    if (found)
        print_answer(inquiry.setup, found, as_json);
    else if (as_json)
        print_json(answer_of_error((*error)->message));
    bisection_free(found);
    inquiry_clear(&inquiry);
    return status;
}

const struct command bisect_command = {
    .name = "bisect",
    .summary = "Find the commit that made a case slower or wrong",
    .options = MEASURING_OPTIONS "good bad build budget threshold format",
    .run = bisect,
};
