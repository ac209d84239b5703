#include "source/adapter.h"

#include "util/files.h"

#include <elf.h>

static bool has_text(const char *bytes, size_t size, const char *text) {
    return memmem(bytes, size, text, strlen(text));
}

static bool links_gtest(const char *program, const char *folder) {
    g_autofree char *start = g_canonicalize_filename(folder ? folder : ".", NULL);
    g_autofree char *path = strchr(program, '/') ? g_canonicalize_filename(program, start)
                                                 : g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(path, FALSE, NULL)
                                      : NULL;
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    const char *bytes = size > SELFMAG ? g_mapped_file_get_contents(file) : NULL;
    return bytes && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
           (has_text(bytes, size, "libgtest") || has_text(bytes, size, "gtest_list_tests"));
}

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

enum adapter adapter_for(char **words, const char *folder) {
    g_autofree char *command = g_strjoinv(" ", words);
    if (matches("(^|/)ctest3?$", *words))
        return ADAPTER_CTEST;
    if (matches("(^|/)tox$", *words) || matches("(^uvx| -m| run) tox( |$)", command))
        return ADAPTER_TOX;
    if (links_gtest(*words, folder))
        return ADAPTER_GTEST;
    return matches("\\bpy\\.?test\\b", command) ? ADAPTER_PYTEST : ADAPTER_NONE;
}

char *adapter_script(enum adapter adapter) {
    return adapter == ADAPTER_CTEST   ? file_in_home("scripts/tracing/kernelgate_ctest.py")
           : adapter == ADAPTER_GTEST ? file_in_home("scripts/tracing/kernelgate_gtest.py")
                                      : NULL;
}
