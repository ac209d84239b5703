#include "source/attempt.h"

#include "source/narrowing.h"
#include "source/program.h"

void attempt_clear(struct attempt *attempt) {
    g_clear_pointer(&attempt->failure, g_free);
    g_clear_pointer(&attempt->uncollected, g_free);
    suite_clear(&attempt->suite);
    g_clear_pointer(&attempt->recording, recording_free);
}

static bool run_process(struct launcher *launcher, struct attempt *attempt, GError **error) {
    g_autofree char *ending = NULL;
    if (!launcher_run(launcher, &ending, error))
        return false;
    g_clear_pointer(&attempt->failure, g_free);
    if (ending)
        attempt->failure = program_describe_failure(launcher->request, ending, launcher->log);
    return suite_read(&attempt->suite, launcher->folder, attempt->failure, error);
}

/* A test that ends its process leaves those after it to another. */
bool attempt_run(struct launcher *launcher, const json_t *cases, struct attempt *attempt,
                 GError **error) {
    const struct suite *suite = &attempt->suite;
    size_t begun;
    launcher_clear(launcher);
    if (cases && launcher->adapter && !suite_ask_for(launcher->folder, cases, error))
        return false;
    if (attempt->survey && !survey_ask(attempt->survey, launcher->folder, error))
        return false;
    if (attempt->is_first && (!cubins_ask(launcher->folder, error) ||
                              !narrowing_ask(launcher->request, launcher->folder, error)))
        return false;
    do {
        begun = json_object_size(suite->outcomes);
        if (!run_process(launcher, attempt, error))
            return false;
    } while (json_object_size(suite->outcomes) > begun && json_object_size(suite->waiting));
    if (suite->refusal)
        return FAIL(error, "`%s`: %s", launcher->request->program->trace, suite->refusal);
    attempt->uncollected = suite_describe_uncollected(suite);
    if ((suite->has_failure || attempt->uncollected) && !json_object_size(suite->waiting))
        g_clear_pointer(&attempt->failure, g_free); /* it is those tests' own */
    attempt->recording = recording_read(launcher->folder, error);
    return attempt->recording;
}

static bool has_failed(const struct attempt *attempt) {
    return attempt->failure || attempt->suite.has_failure;
}

/* A fork lacks what the first run cleaned up as it ended. So a failure that comes again in a fork
 * is tried in a fresh process. One that does not is the command's own. */
bool attempt_run_again(struct launcher *launcher, const json_t *cases, struct attempt *attempt,
                       GError **error) {
    if (!attempt_run(launcher, cases, attempt, error))
        return false;
    if (!launcher->forks || !has_failed(attempt))
        return true;
    g_auto(Attempt) second = {0};
    if (!attempt_run(launcher, cases, &second, error))
        return false;
    if (!has_failed(&second))
        return true;
    launcher_stop_forking(launcher);
    attempt_clear(attempt);
    return attempt_run(launcher, cases, attempt, error);
}

bool attempt_seek(struct launcher *launcher, const GPtrArray *cases, struct attempt *attempt,
                  GError **error) {
    launcher_clear(launcher);
    return suite_seek(launcher->folder, cases, error) && run_process(launcher, attempt, error);
}
