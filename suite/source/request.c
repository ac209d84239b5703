#include "source/request.h"

#include "util/files.h"

/* Beside [program] sections, the built-in workloads count only in the tree that they are from. */
static bool has_general_source(const struct request *whole) {
    const struct settings *settings = whole->settings;
    if (settings->programs->len == 0 || whole->load || program_command(settings->general))
        return true;
    g_autofree char *sources = g_build_filename(whole->project, "suite/include", NULL);
    g_autofree char *link = file_in_home("include");
    g_autofree char *own = realpath(link, NULL);
    return g_strcmp0(own, sources) == 0;
}

/* The program that a filter starts with, or null. */
static const struct program *program_of(const struct settings *settings, const char *filter) {
    for (size_t i = 0; i < settings->programs->len; i++) {
        const struct program *program = settings->programs->pdata[i];
        if (!program->name)
            continue;
        size_t length = strlen(program->name);
        if (strncmp(filter, program->name, length) == 0 && strchr("/", filter[length]))
            return program;
    }
    return NULL;
}

static bool is_wanted(const struct request *whole, const struct program *program) {
    for (char **filter = whole->filters; filter && *filter; filter++)
        if (strcspn(*filter, "*?") < strcspn(*filter, "/") ||
            program_of(whole->settings, *filter) == (program->name ? program : NULL))
            return true;
    return !whole->filters;
}

GArray *request_split(const struct request *whole) {
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(struct request));
    const struct settings *settings = whole->settings;
    struct request part = *whole;
    part.program = settings->general;
    if (settings->programs->len == 0 ||
        (has_general_source(whole) && is_wanted(whole, part.program)))
        g_array_append_val(requests, part);
    part.load = NULL;
    part.parameters = NULL;
    part.small = false;
    for (size_t i = 0; i < settings->programs->len; i++)
        if (is_wanted(whole, part.program = settings->programs->pdata[i]))
            g_array_append_val(requests, part);
    return requests;
}
