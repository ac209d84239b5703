#include "commands/options.h"

#include "util/text.h"

/* File names, to GOption, are bytes that it need not convert from the locale. */
#define TEXT(field) G_OPTION_ARG_FILENAME, offsetof(struct options, field)
#define LIST(field) G_OPTION_ARG_FILENAME_ARRAY, offsetof(struct options, field)
#define FLAG(field) G_OPTION_ARG_NONE, offsetof(struct options, field), NULL

static const struct option_row {
    const char *name;
    GOptionArg kind;
    size_t offset;
    const char *placeholder, *help;
} rows[] = {
    {"device", TEXT(device), "cpu|cuda[:N]", "Where to run; the first GPU if there is one"},
    {"filter", LIST(filters), "GLOB", "Only the cases that match; can be repeated"},
    {"load", LIST(load), "MODULE", "A module or a folder of them, in place of the built-in ones"},
    {"set", LIST(set), "NAME=VALUE", "Set a parameter of the cases that have it"},
    {"exec", TEXT(exec), "COMMAND", "Run a benchmark program that writes its results to {out}"},
    {"trace", TEXT(trace), "COMMAND",
     "Time the kernels of any CUDA program; the same as -- COMMAND"},
    {"preload", TEXT(preload), "MODULES", "Python modules to import once for all its rounds"},
    {"bound", TEXT(bound), "host|device", "What bounds the imported benchmarks"},
    {"rounds", TEXT(rounds), "N", "Processes to measure each case in"},
    {"shard", TEXT(shard), "I/N", "Only the I-th of N shares of the cases, counted from 1"},
    {"small", FLAG(small), "Use tiny, awkward sizes"},
    {"peers", FLAG(peers), "Include other libraries' code for the same problems"},
    {"timeout", TEXT(timeout), "SECONDS", "Fail a case that takes longer than this in one round"},
    {"timings", FLAG(timings), "Say at the end where the time went"},
    {"budget", TEXT(budget), "SECONDS", "Time for extra rounds where the verdict is open"},
    {"threshold", TEXT(threshold), "PERCENT",
     "The least slowdown of a device-bound case that counts"},
    {"changed", FLAG(changed), "Only the cases whose fingerprint differs from the base's"},
    {"sanitize", TEXT(sanitize), "all|changed|none", "The cases to run under compute-sanitizer"},
    {"strict", FLAG(strict),
     "Exit 2 if any case is unresolved or unsanitized, or its problem changed"},
    {"any-device", FLAG(any_device), "Compare results from different device models"},
    {"base", TEXT(base), "REV", "Compare with this git revision, measured in alternation"},
    {"good", TEXT(good), "REV", "A git revision from before the loss"},
    {"bad", TEXT(bad), "REV", "A git revision that has the loss; HEAD otherwise"},
    {"build", TEXT(build), "COMMAND",
     "What builds this tree, and any revision that it is compared with"},
    {"target", TEXT(target), "REV", "The branch that this change is to be merged into"},
    {"against", TEXT(against), "FILE|DEVICE", "The baseline to report the change against"},
    {"baselines", TEXT(baselines), "DIR", "The folder of baselines"},
    {"history", TEXT(history), "DIR", "The folder of recorded runs"},
    {"report", TEXT(report), "DIR", "Judge the shards of `regress`, and write the report there"},
    {"settings", TEXT(settings), "FILE", "The settings file; the nearest kernelgate.ini otherwise"},
    {"prove", FLAG(prove), "Show that each check rejects a corrupted, NaN or unwritten output"},
    {"no-guards", FLAG(no_guards), "Leave overruns to compute-sanitizer"},
    {"dump", TEXT(dump), "DIR", "Write every buffer and picture there"},
    {"all", FLAG(all), "Include the known answers"},
    {"parameters", FLAG(parameters), "Describe each workload's parameters"},
    {"format", TEXT(format), "FORMAT", "The form of the output"},
    {"output", TEXT(output), "PATH", "Where to write"},
    {G_OPTION_REMAINING, LIST(arguments), NULL, NULL},
};

static void *field_of(struct options *options, const struct option_row *row) {
    return (char *)options + row->offset;
}

static bool takes_a_program(const struct command *command) {
    return g_regex_match_simple("(^| )trace( |$)", command->options, 0, 0);
}

static GOptionContext *describe(const struct command *command, struct options *options) {
    g_autofree char *usage =
        g_strconcat(command->arguments ? command->arguments : "",
                    takes_a_program(command) ? " [-- COMMAND [ARGUMENT...]]" : NULL, NULL);
    GOptionContext *context = g_option_context_new(g_strchug(usage));
    g_auto(GStrv) taken = g_strsplit(command->options, " ", -1);
    g_option_context_set_summary(context, command->summary);
    for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        if (*row->name && !g_strv_contains((const char *const *)taken, row->name))
            continue;
        GOptionEntry entries[] = {{row->name, g_str_equal(row->name, "output") ? 'o' : 0, 0,
                                   row->kind, field_of(options, row), row->help, row->placeholder},
                                  G_OPTION_ENTRY_NULL};
        g_option_context_add_main_entries(context, entries, NULL);
    }
    return context;
}

/* Cuts the words after -- off, and returns them as one text. Null if there is no --. */
static char *take_program(char **words) {
    while (*words && !g_str_equal(*words, "--"))
        words++;
    if (!*words)
        return NULL;
    GString *program = g_string_new(NULL);
    g_clear_pointer(words, g_free);
    while (*++words) {
        g_autofree char *given = g_steal_pointer(words), *word = text_shell_word(given);
        g_string_append_printf(program, "%s%s", program->len ? " " : "", word);
    }
    return g_string_free(program, FALSE);
}

bool options_parse(const struct command *command, char **argv, struct options *options,
                   GError **error) {
    g_autofree char *program = g_strconcat("kernelgate ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = describe(command, options);
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) flaw = NULL;
    g_autofree char *traced = takes_a_program(command) ? take_program(words) : NULL;
    if (!g_option_context_parse_strv(context, &words, &flaw))
        return FAIL(error, "%s; see `%s --help`", flaw->message, program);
    if (traced && (!*traced || options->trace))
        return FAIL(error, "give one command to trace, as in `%s -- ./my_tests`", program);
    if (traced)
        options->trace = g_steal_pointer(&traced);
    int count = options->arguments ? (int)g_strv_length(options->arguments) : 0;
    if (options->arguments && count > command->most_arguments)
        return FAIL(error, "unexpected argument '%s'; see `%s --help`",
                    options->arguments[command->most_arguments], program);
    return count >= command->fewest_arguments ||
           FAIL(error, "too few arguments; write `%s %s`", program, command->arguments);
}

void options_clear(struct options *options) {
    for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++)
        if (row->kind == G_OPTION_ARG_FILENAME)
            g_free(*(char **)field_of(options, row));
        else if (row->kind == G_OPTION_ARG_FILENAME_ARRAY)
            g_strfreev(*(char ***)field_of(options, row));
}
