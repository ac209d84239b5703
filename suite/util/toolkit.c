#include "util/toolkit.h"

#include "util/files.h"

#include <glob.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

/* The wheels are nvidia/cu13, or for CUDA 12 a folder each, such as nvidia/cuda_cupti. */
#define WHEELS "/lib*/python3*/*-packages/nvidia/*"

static void add_pattern(GPtrArray *patterns, const char *folder, const char *below) {
    if (!folder || !*folder)
        return;
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    GString *pattern = g_string_new(NULL);
    for (const char *letter = absolute; *letter; letter++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    g_ptr_array_add(patterns, g_string_free(g_string_append(pattern, below), FALSE));
}

/* The toolkits, then the wheels of the user's Python, then those installed with kernelgate's. */
static GPtrArray *list_roots(void) {
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *python = g_find_program_in_path("python3"), *own = file_in_home("../..");
    g_autofree char *prefix = python ? g_build_filename(python, "../..", NULL) : NULL;
    add_pattern(patterns, g_getenv("CUDA_HOME"), "");
    add_pattern(patterns, g_getenv("CUDA_PATH"), "");
    add_pattern(patterns, "/usr/local/cuda", "");
    add_pattern(patterns, g_getenv("CONDA_PREFIX"), "");
    add_pattern(patterns, prefix, WHEELS);
    add_pattern(patterns, own, WHEELS);
    add_pattern(patterns, own, "/nvidia/*"); /* pip install --target */
    return patterns;
}

static char *find_below_roots(const char *pattern, GFileTest test) {
    g_autoptr(GPtrArray) roots = list_roots();
    char *found = NULL;
    for (size_t root = 0; !found && root < roots->len; root++) {
        g_autofree char *whole = g_strconcat(roots->pdata[root], "/", pattern, NULL);
        glob_t matches = {0};
        glob(whole, GLOB_BRACE, NULL, &matches);
        for (size_t i = 0; !found && i < matches.gl_pathc; i++)
            if (g_file_test(matches.gl_pathv[i], test) &&
                !g_file_test(matches.gl_pathv[i], G_FILE_TEST_IS_DIR))
                found = g_strdup(matches.gl_pathv[i]);
        globfree(&matches);
    }
    return found;
}

char *toolkit_find_program(const char *name) {
    g_autofree char *pattern = g_strdup_printf("{bin,%s}/%s", name, name);
    char *found = g_find_program_in_path(name);
    return found ? found : find_below_roots(pattern, G_FILE_TEST_IS_EXECUTABLE);
}

char *toolkit_find_cupti(int driver_major) {
    char *found = NULL;
    for (int major = MIN(driver_major, NEWEST_MAJOR); !found && major >= OLDEST_MAJOR; major--) {
        g_autofree char *pattern =
            g_strdup_printf("{lib64,lib,extras/CUPTI/lib64}/libcupti.so.%d", major);
        found = find_below_roots(pattern, G_FILE_TEST_EXISTS);
    }
    return found;
}
