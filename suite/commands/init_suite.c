#include "commands/init_suite.h"

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

enum { FILE_LIMIT_MIB = 4, MOST_FILES_READ = 2000 };
#define VENDORED "(^|/)(third.?party|3rd.?party|extern(al)?|vendor|_deps|site-packages)/"
#define LIST_ALL "cd \"$0\" && find . -name '.?*' -prune -o -type f -printf '%P\\n'"

struct tree {
    const char *folder;
    char **paths;
};

static bool matches(const char *pattern, const char *text) {
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* What git knows, so that an environment or a build in the folder does not count. */
static char **list_paths(const char *folder) {
    g_autofree char *listed = GIT(NULL, "-C", folder, "-c", "core.quotePath=off", "ls-files",
                                  "--cached", "--others", "--exclude-standard");
    if (!listed && g_file_test(folder, G_FILE_TEST_IS_DIR))
        listed =
            process_output((const char *const[]){"/bin/sh", "-c", LIST_ALL, folder, NULL}, NULL);
    return g_strsplit(listed ? listed : "", "\n", -1);
}

static char *read_in(const struct tree *tree, const char *name) {
    g_autofree char *path = g_build_filename(tree->folder, name, NULL);
    g_autofree char *text = file_read_text(path, FILE_LIMIT_MIB, NULL);
    return text ? g_strdup(skip_byte_order_mark(text)) : NULL;
}

/* Whether a file of the project's own has such a name and, unless that is null, such a text. */
static bool has(const struct tree *tree, const char *name_pattern, const char *text_pattern) {
    g_autoptr(GRegex) name = g_regex_new(name_pattern, G_REGEX_RAW, 0, NULL);
    int read = 0;
    for (char **path = tree->paths; *path && read < MOST_FILES_READ; path++) {
        if (!g_regex_match(name, *path, 0, NULL) || matches(VENDORED, *path))
            continue;
        g_autofree char *text = text_pattern ? read_in(tree, *path) : NULL;
        if (!text_pattern || matches(text_pattern, text))
            return true;
        read++;
    }
    return false;
}

/* Null if no line starts so. */
static char *rest_of_line(const char *text, const char *start_pattern) {
    g_autofree char *pattern = g_strconcat("^", start_pattern, "(.+?)\r?$", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool find_pytest(const struct tree *tree, struct program *suite) {
    if (!has(tree, "(^|/)(test_[^/]*|[^/]*_test)\\.py$", NULL))
        return false;
    suite->trace = g_strdup("python3 -m pytest");
    if (has(tree, "^setup\\.py$", "ext_modules"))
        suite->build = g_strdup("python3 setup.py build_ext --inplace");
    return true;
}

/* The base must be built as the user's own build folder was, or the options would be judged. */
static char *cmake_build(const struct tree *tree) {
    static const char *const options[] = {"CMAKE_BUILD_TYPE", "CMAKE_CUDA_ARCHITECTURES",
                                          "CMAKE_CUDA_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_C_FLAGS"};
    g_autofree char *cache = read_in(tree, "build/CMakeCache.txt");
    GString *command =
        g_string_new(cache ? "cmake -B build" : "cmake -B build -DCMAKE_BUILD_TYPE=Release");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *start = g_strconcat(options[i], ":\\w+=(?!\r)", NULL);
        g_autofree char *value = rest_of_line(cache, start);
        g_autofree char *word = value ? text_shell_word(value) : NULL;
        if (word)
            g_string_append_printf(command, " -D%s=%s", options[i], word);
    }
    return g_string_free(g_string_append(command, " && cmake --build build -j\"$(nproc)\""), FALSE);
}

static bool find_ctest(const struct tree *tree, struct program *suite) {
    if (!has(tree, "^CMakeLists\\.txt$", NULL) ||
        !has(tree, "(CMakeLists\\.txt|\\.cmake)$",
             "(?i)^[^#\\n]*\\b(enable_testing\\s*\\(|include\\s*\\(\\s*CTest\\b)"))
        return false;
    suite->trace = g_strdup("ctest --test-dir build --output-on-failure");
    suite->build = cmake_build(tree);
    return true;
}

static bool find_make(const struct tree *tree, struct program *suite) {
    static const char *const goals[] = {"test", "check", "tests", "bench", "benchmark"};
    for (size_t i = 0; !suite->trace && i < G_N_ELEMENTS(goals); i++) {
        g_autofree char *rule =
            g_strdup_printf("^([^\\s#:=][^#:=\\n]* )?%s( [^#:=\\n]*)?:(?!:?=)", goals[i]);
        if (has(tree, "^(GNUm|M|m)akefile$", rule))
            suite->trace = g_strconcat("make ", goals[i], NULL);
    }
    suite->build = suite->trace ? g_strdup("make -j\"$(nproc)\"") : NULL;
    return suite->trace;
}

/* A project with ctest often has a few Python tests too, for its scripts. One that pip installs is
 * tested through Python. */
struct program *init_find_suite(const char *folder) {
    g_auto(GStrv) paths = list_paths(folder);
    struct tree tree = {folder, paths};
    struct program *suite = g_new0(struct program, 1);
    bool is_python = has(&tree, "^(setup\\.py|pyproject\\.toml)$", "\\bsetup\\(|^\\[project\\]");
    suite->name = g_strdup(is_python && find_pytest(&tree, suite) ? "pytest"
                           : find_ctest(&tree, suite)             ? "ctest"
                           : find_pytest(&tree, suite)            ? "pytest"
                           : find_make(&tree, suite)              ? "make"
                                                                  : NULL);
    if (!suite->name)
        g_clear_pointer(&suite, program_free);
    return suite;
}
