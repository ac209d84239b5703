#include "commands/setup.h"

#include "report/folder.h"
#include "util/files.h"
#include "util/git.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

bool running_in_ci(void) {
    const char *value = g_getenv("CI");
    return value && *value;
}

/* A source that an option names takes the place of the project's. */
static bool choose_source(struct settings *settings, const struct options *options,
                          GError **error) {
    int named = (options->load != NULL) + (options->exec != NULL) + (options->trace != NULL);
    if (named > 1)
        return FAIL(error, "--load, --exec and a traced command do not go together; run them one "
                           "after the other");
    settings->general->is_an_option = options->exec || options->trace;
    if (named) {
        g_clear_pointer(&settings->general->exec, g_free);
        g_clear_pointer(&settings->general->trace, g_free);
    }
    return true;
}

static bool override_settings(struct settings *settings, const struct options *options,
                              GError **error) {
    const char *const pairs[][2] = {
        {"threshold", options->threshold}, {"budget", options->budget},
        {"timeout", options->timeout},     {"build", options->build},
        {"exec", options->exec},           {"bound", options->bound},
        {"trace", options->trace},         {"preload", options->preload},
        {"sanitize", options->sanitize}};
    if (!choose_source(settings, options, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][1] && !settings_set(settings, pairs[i][0], pairs[i][1], error)) {
            g_prefix_error(error, "--%s: ", pairs[i][0]);
            return false;
        }
    settings->threshold_is_an_option = options->threshold;
    settings->sanitize_is_an_option = options->sanitize;
    for (size_t i = 0; i < settings->programs->len; i++)
        program_inherit(settings->programs->pdata[i], settings->general);
    if (options->baselines) {
        g_free(settings->baselines);
        settings->baselines = g_strdup(options->baselines);
    }
    return true;
}

static bool parse_parameters(char **pairs, json_t *parameters, GError **error) {
    for (char **pair = pairs; pair && *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (g_strv_length(parts) != 2 || !*parts[0] || !g_utf8_validate(*pair, -1, NULL))
            return FAIL(error, "--set: '%s' is not NAME=VALUE in UTF-8", *pair);
        json_object_set_new(parameters, parts[0], json_string(parts[1]));
    }
    return true;
}

static bool parse_shard(const char *text, struct shard *shard, GError **error) {
    enum { MOST_SHARDS = 10000 };
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    gint64 index, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_signed(parts[1], 10, 1, MOST_SHARDS, &count, NULL) ||
        !g_ascii_string_to_signed(parts[0], 10, 1, count, &index, NULL))
        return FAIL(error,
                    "--shard: '%s' is not I/N with I from 1 to N, such as 1/4, and N up to %d",
                    text, MOST_SHARDS);
    *shard = (struct shard){(int)index, (int)count};
    return true;
}

struct setup *setup_new(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = g_new0(struct setup, 1);
    setup->options = options;
    setup->settings = settings_load(options->settings, error);
    if (!setup->settings)
        return NULL;
    const struct program *general = setup->settings->general;
    setup->names_sources =
        general->load || program_command(general) || setup->settings->programs->len;
    if (!override_settings(setup->settings, options, error))
        return NULL;
    setup->request =
        (struct request){.settings = setup->settings,
                         .load = options->load ? options->load : setup->settings->general->load,
                         .filters = options->filters,
                         .parameters = json_object(),
                         .small = options->small,
                         .peers = options->peers};
    if (options->rounds && !settings_parse_rounds(options->rounds, &setup->rounds, error)) {
        g_prefix_error(error, "--rounds: ");
        return NULL;
    }
    if (!parse_parameters(options->set, setup->request.parameters, error) ||
        (options->shard && !parse_shard(options->shard, &setup->request.shard, error)))
        return NULL;
    return g_steal_pointer(&setup);
}

void setup_free(struct setup *setup) {
    if (!setup)
        return;
    device_close(setup->request.device);
    json_decref(setup->request.parameters);
    settings_free(setup->settings);
    g_free(setup->root);
    g_free(setup->project);
    g_free(setup->commit);
    g_free(setup->source_name);
    g_free(setup);
}

/* From the project, so that the name is the same in every clone and from every folder. */
static char *describe_modules(const struct setup *setup, char **paths) {
    g_autofree char *here = realpath(".", NULL);
    GString *text = g_string_new("--load");
    for (char **path = paths; path && *path; path++) {
        g_autofree char *absolute = g_canonicalize_filename(*path, here);
        const char *inside = path_below(setup->project, absolute);
        g_string_append_printf(text, inside ? " .%s" : " %s", inside ? inside : absolute);
    }
    return g_string_free(text, FALSE);
}

static char *name_source(const struct setup *setup) {
    const struct options *options = setup->options;
    g_autofree char *given = describe_modules(setup, options->load);
    g_autofree char *usual = describe_modules(setup, setup->settings->general->load);
    if (options->exec)
        return g_strconcat("--exec ", options->exec, NULL);
    if (options->trace)
        return g_strconcat("-- ", options->trace, NULL);
    return g_strdup(options->load && !g_str_equal(given, usual) ? given : PROJECT_SOURCE);
}

/* A job that has the sources without their history names the commit in KERNELGATE_COMMIT. */
static bool locate_code(struct setup *setup, GError **error) {
    struct request *request = &setup->request;
    const char *given = g_getenv("KERNELGATE_COMMIT");
    request->project = setup->project = realpath(setup->settings->project, NULL);
    g_autoptr(GError) refusal = NULL;
    setup->root = git_root(setup->project, &refusal);
    if (refusal && !(given && *given))
        return FAIL(error, "%s", refusal->message);
    request->root = setup->root ? setup->root : setup->project;
    request->commit = setup->commit =
        given && *given ? g_strdup(given) : git_commit_of(request->root, "HEAD", NULL);
    request->dirty = git_is_dirty(request->root, setup->settings->baselines, DEFAULT_REPORT);
    request->source_name = setup->source_name = name_source(setup);
    if (!g_str_equal(setup->source_name, PROJECT_SOURCE))
        g_ptr_array_set_size(setup->settings->programs, 0);
    return true;
}

static bool is_installed_without_samples(void) {
    g_autofree char *list = file_in_home("installed-files"), *samples = file_in_home("modules");
    return g_file_test(list, G_FILE_TEST_EXISTS) && !g_file_test(samples, G_FILE_TEST_EXISTS);
}

bool setup_device(struct setup *setup, bool for_a_verdict, GError **error) {
    if (!locate_code(setup, error))
        return false;
    bool may_use_cpu = source_may_use_cpu(&setup->request, for_a_verdict && running_in_ci());
    bool runs_modules = source_runs_modules(&setup->request);
    if (runs_modules && !setup->request.load && is_installed_without_samples())
        return FAIL(
            error,
            "there is nothing to gate here; run `kernelgate init`, or give a command after --");
    setup->request.device = device_open(setup->options->device, may_use_cpu, runs_modules, error);
    return setup->request.device;
}

static void add_names(GPtrArray *names, const struct side *side) {
    for (size_t i = 0; side && i < json_array_size(side->listed); i++)
        g_ptr_array_add(names, (char *)json_text(json_array_get(side->listed, i), "name"));
}

bool setup_check_sections(const struct setup *setup, const struct side *side,
                          const struct side *base, const struct results *stored, GError **error) {
    const struct options *options = setup->options;
    if (options->filters || options->set || options->small || side->failure ||
        (setup->names_sources && !g_str_equal(setup->source_name, PROJECT_SOURCE)))
        return true;
    const struct narrowing *narrowing = setup->request.narrowing;
    side->results->leaves_sections = narrowing && json_object_size(narrowing->elsewhere);
    if (side->results->leaves_sections)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    add_names(names, side);
    add_names(names, base);
    for (size_t i = 0; stored && i < stored->cases->len; i++)
        g_ptr_array_add(names, results_case(stored, i)->name);
    return settings_check_sections(setup->settings, names, error);
}

static void append_option(GString *line, const char *name, const char *value) {
    g_autofree char *word = value ? text_shell_word(value) : NULL;
    if (word)
        g_string_append_printf(line, " --%s %s", name, word);
}

char *setup_rerun_prefix(const struct setup *setup, const char *command) {
    const struct options *options = setup->options;
    const char *const pairs[][2] = {
        {"device", options->device},     {"exec", options->exec},
        {"bound", options->bound},       {"base", options->base},
        {"build", options->build},       {"threshold", options->threshold},
        {"timeout", options->timeout},   {"baselines", options->baselines},
        {"settings", options->settings}, {"trace", options->trace},
        {"preload", options->preload},   {"sanitize", options->sanitize}};
    g_autofree char *on_path = g_find_program_in_path("kernelgate");
    bool is_on_path = on_path && file_is_same(on_path, program_invocation_name);
    g_autofree char *program = text_shell_word(is_on_path ? "kernelgate" : program_invocation_name);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s %s%s%s", program, command, options->small ? " --small" : "",
                    options->peers ? " --peers" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        append_option(line, pairs[i][0], pairs[i][1]);
    for (char **path = options->load; path && *path; path++)
        append_option(line, "load", *path);
    for (char **pair = options->set; pair && *pair; pair++)
        append_option(line, "set", *pair);
    g_string_append(line, " --filter ");
    return g_string_free(line, FALSE);
}

struct rules *setup_rules(const struct setup *setup, GError **error) {
    const struct options *options = setup->options;
    struct rules *rules =
        rules_load(setup->settings, options->target ? options->target : options->base, error);
    if (rules) {
        rules->filters = options->filters;
        rules->strict = options->strict;
        rules->needs_sanitizers = options->strict || running_in_ci();
        rules->any_device = options->any_device;
    }
    return rules;
}
