#include "commands/commands.h"
#include "observe/observer.h"
#include "util/files.h"
#include "util/git.h"
#include "util/process.h"
#include "util/timesheet.h"
#include "worker/worker.h"

#include <errno.h>
#include <signal.h>

#define KERNELGATE_VERSION "1.0.0"

static const struct command *const commands[] = {
    &list_command,     &check_command,  &run_command,    &compare_command, &regress_command,
    &baseline_command, &import_command, &init_command,   &record_command,  &trend_command,
    &merge_command,    &report_command, &bisect_command, &doctor_command,
};

static void print_usage(FILE *stream) {
    fputs("Usage: kernelgate COMMAND [OPTION...]\n"
          "       kernelgate --version | --include-dir\n\n"
          "Did this change make a GPU kernel wrong, or slower?\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nSee `kernelgate COMMAND --help` for a command's options.\n"
          "Exit status: 0 passed, 1 slower or larger, 2 could not judge, 3 failed or missing.\n",
          stream);
}

static int execute(const struct command *command, char **argv) {
    struct options options = {0};
    g_autoptr(GError) error = NULL;
    bool is_parsed = options_parse(command, argv, &options, &error);
    if (is_parsed && options.timings)
        timesheet_open();
    int status = is_parsed ? command->run(&options, &error) : EXIT_UNJUDGED;
    options_clear(&options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        error_set(&error, "cannot write the output: %s", g_strerror(errno));
    timesheet_close();
    if (!error)
        return status;
    notice("%s", error->message);
    if (command->ends_with_tally)
        fputs("Could not judge: 0 cases judged.\n", stderr);
    return exit_status_worse(status, EXIT_UNJUDGED);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    signal(SIGXFSZ, SIG_IGN); /* a file size limit becomes a write error, like a full disk */
    git_forget_callers_repository();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->name)) {
            int status = execute(commands[i], argv + 1);
            process_honour_interrupt();
            return status;
        }
    if (g_str_equal(name, WORKER_COMMAND))
        return worker_main(argv + 2);
    if (g_str_equal(name, OBSERVER_COMMAND))
        return observer_main(argv + 2);
    if (g_str_equal(name, "--version")) {
        puts("kernelgate " KERNELGATE_VERSION);
        return EXIT_PASSED;
    }
    if (g_str_equal(name, "--include-dir")) {
        g_autofree char *folder = file_in_home("include");
        puts(folder);
        return EXIT_PASSED;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, name)) {
        print_usage(stdout);
        return EXIT_PASSED;
    }
    if (*name)
        notice("unknown command '%s'", name);
    print_usage(stderr);
    return EXIT_UNJUDGED;
}
