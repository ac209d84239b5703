#include "commands/commands.h"
#include "commands/setup.h"
#include "report/pictures.h"
#include "report/run_table.h"
#include "source/catalog.h"
#include "source/pass.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"

static void keep(void *results, struct case_result *result, G_GNUC_UNUSED const char *disturbance) {
    results_put(results, result);
}

/* A dump's index shows that the buffers beside it are a dump's too. */
static void claim_dump(struct claims *claims, const char *folder) {
    g_autofree char *index = g_build_filename(folder, "buffers.json", NULL);
    bool is_dump = file_has_mark(index, "^\\{\n \"parameters\": ");
    claims_add(claims, index, is_dump);
    pictures_claim_case(claims, folder);
    g_autoptr(GPtrArray) buffers = file_list(folder, ".bin");
    g_ptr_array_extend_and_steal(buffers, file_list(folder, ".png"));
    for (size_t i = 0; i < buffers->len; i++)
        if (!g_ptr_array_find_with_equal_func(claims->own, buffers->pdata[i], g_str_equal, NULL))
            claims_add(claims, buffers->pdata[i], is_dump);
}

static bool check_dump_folder(const char *dump, const json_t *cases, GError **error) {
    g_auto(Claims) claims = claims_new();
    for (size_t i = 0; dump && i < json_array_size(cases); i++) {
        g_autofree char *folder =
            pictures_case_folder(dump, json_text(json_array_get(cases, i), "name"));
        claim_dump(&claims, folder);
    }
    return claims_check(&claims, error);
}

static struct results *check_cases(struct setup *setup, GError **error) {
    const struct options *options = setup->options;
    g_autofree char *trial = options->dump ? g_build_filename(options->dump, "trial", NULL) : NULL;
    struct request modules;
    if ((trial && !file_check_writable(trial, error)) || !setup_device(setup, true, error) ||
        !source_build_candidate(&setup->request, error) ||
        !source_find_modules(&setup->request, &modules, error))
        return NULL;
    modules.pictures = options->dump;
    g_autoptr(json_t) catalog = catalog_load(&modules, error);
    g_autoptr(json_t) cases = catalog ? catalog_select(catalog, &modules, true, error) : NULL;
    g_autoptr(json_t) job = json_pack("{s:b, s:b, s:b}", "guards", !options->no_guards, "prove",
                                      options->prove, "dump", options->dump != NULL);
    g_autoptr(Results) results = results_new();
    if (!cases || !check_dump_folder(options->dump, cases, error) ||
        !device_take_turn(setup->request.device, false, error) ||
        !pass_run(&(struct pass){&modules, "Checking", job, {keep, results}, NULL, NULL}, cases,
                  error))
        return NULL;
    return g_steal_pointer(&results);
}

static int check(const struct options *options, GError **error) {
    g_autoptr(Setup) setup = setup_new(options, error);
    g_autoptr(Results) results = setup ? check_cases(setup, error) : NULL;
    if (!results)
        return EXIT_UNJUDGED;
    g_autofree char *rerun = setup_rerun_prefix(setup, "check");
    g_autoptr(GString) output = g_string_new(NULL);
    size_t right = run_table_count(results, CASE_OK),
           failed = run_table_count(results, CASE_FAILED);
    run_table_render(results, rerun, output);
    progress_clear();
    printf("%sChecked %zu of %u cases: %zu ok, %zu failed, %zu skipped.%s\n", output->str,
           right + failed, results->cases->len, right, failed,
           run_table_count(results, CASE_SKIPPED),
           setup->request.device->index == DEVICE_CPU ? " " NO_GPU_TESTED : "");
    return failed ? EXIT_FAILED : right ? EXIT_PASSED : EXIT_UNJUDGED;
}

const struct command check_command = {
    .name = "check",
    .summary = "Check outputs and known answers, without timing",
    .options = CASE_OPTIONS "build peers prove no-guards dump",
    .run = check,
};
