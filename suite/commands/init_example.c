#include "commands/init_example.h"

#include "util/files.h"

enum { TEMPLATE_LIMIT_MIB = 1 };
#define PROGRAM_LINE "KERNELGATE ?= kernelgate\n"

/* The files of a folder beside the program that end in `suffix`, and where they go. */
static const struct part {
    const char *from, *suffix, *to;
} parts[] = {
    {"templates/project", "", ""},
    {"ci/github", "kernelgate.yml", ".github/workflows"},
    {"ci/github", "kernelgate-baseline.yml", ".github/workflows"},
    {"ci/kernelgate-ci", ".py", "ci/kernelgate-ci"},
};

struct copy {
    char *from, *to;
};

static void copy_clear(void *copy) {
    g_free(((struct copy *)copy)->from);
    g_free(((struct copy *)copy)->to);
}

static bool plan_part(const struct part *part, const char *project, GArray *copies,
                      GError **error) {
    g_autofree char *folder = file_in_home(part->from);
    g_autoptr(GPtrArray) files = file_list(folder, part->suffix);
    for (size_t i = 0; i < files->len; i++) {
        g_autofree char *name = g_path_get_basename(files->pdata[i]);
        struct copy copy = {g_strdup(files->pdata[i]),
                            g_build_filename(project, part->to, name, NULL)};
        g_array_append_val(copies, copy);
        if (g_file_test(copy.to, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return FAIL(error,
                        "%s: exists already, so nothing was written; name a new folder, or gate a "
                        "command of yours with `kernelgate init -- COMMAND`",
                        copy.to);
    }
    return files->len || FAIL(error, "%s: its templates are missing; reinstall kernelgate", folder);
}

/* A Makefile that could not find this program by name is told where it is. */
static void name_program(GString *text) {
    g_autofree char *on_path = g_find_program_in_path("kernelgate");
    if (on_path)
        return;
    g_autofree char *program = file_in_home("kernelgate");
    g_autoptr(GString) lines = g_string_new(program);
    g_string_replace(lines, "$", "$$", 0);
    g_string_replace(lines, "#", "\\#", 0);
    g_string_prepend(lines, "INITIALISED_BY := ");
    g_string_append(lines,
                    "\nKERNELGATE ?= $(or $(shell command -v kernelgate),$(INITIALISED_BY))\n");
    g_string_replace(text, PROGRAM_LINE, lines->str, 1);
}

static bool write_copy(const struct copy *copy, GError **error) {
    g_autofree char *template = file_read_text(copy->from, TEMPLATE_LIMIT_MIB, error);
    if (!template)
        return false;
    g_autoptr(GString) text = g_string_new(template);
    name_program(text);
    return file_write(copy->to, text->str, text->len, error);
}

bool init_write_example(const char *project, unsigned *files, GError **error) {
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct copy));
    g_array_set_clear_func(copies, copy_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!plan_part(&parts[i], project, copies, error))
            return false;
    for (size_t i = 0; i < copies->len; i++)
        if (!write_copy(&g_array_index(copies, struct copy, i), error))
            return false;
    *files = copies->len;
    return true;
}
