#include "source/cuda_backend.h"

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"
#include "util/timesheet.h"

#include <errno.h>
#include <unistd.h>

#define MAKEFILE "suite/cuda/Makefile"
/* The caller may be a make of the user's, whose options are not for this one. */
static const char SCRIPT[] =
    "MAKEFLAGS= exec make -s -j8 --no-print-directory -C \"$0\" -f home/" MAKEFILE;

char *cuda_backend_installed(void) {
    g_autofree char *path = file_in_home("backend-cuda.so");
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

bool cuda_backend_can_be_built(GError **error) {
    g_autofree char *makefile = file_in_home(MAKEFILE), *nvcc = g_find_program_in_path("nvcc");
    const char *named = g_getenv("NVCC");
    if (!g_file_test(makefile, G_FILE_TEST_EXISTS))
        return FAIL(error, "kernelgate was built without CUDA, for want of nvcc or of a GPU");
    if (named ? *named : nvcc || g_file_test("/usr/local/cuda/bin/nvcc", G_FILE_TEST_EXISTS))
        return true;
    return FAIL(error, "modules need nvcc, which is not on the PATH or in NVCC");
}

/* With a link to our files, since make cannot spell a path that holds a space. */
static char *make_folder(GError **error) {
    g_autofree char *home = file_in_home(""), *cache = file_make_cache(error);
    if (!cache)
        return NULL;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    text_add_to_digest(hash, home);
    g_autofree char *key = text_short_digest(hash);
    g_autofree char *folder = g_build_filename(cache, "backends", key, NULL);
    g_autofree char *link = g_build_filename(folder, "home", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0 && (symlink(home, link) == 0 || errno == EEXIST))
        return g_steal_pointer(&folder);
    error_set(error, "%s: %s; name another folder in KERNELGATE_CACHE", link, g_strerror(errno));
    return NULL;
}

char *cuda_backend_build(GError **error) {
    TIMESHEET("building the CUDA back end");
    g_autofree char *folder = make_folder(error);
    int lock = folder ? file_lock_folder(folder, error) : -1;
    if (lock < 0)
        return NULL;
    g_autofree char *name =
        process_output((const char *const[]){"/bin/sh", "-c", SCRIPT, folder, NULL}, error);
    close(lock);
    g_prefix_error(error, "the CUDA back end for modules cannot be built: ");
    return name ? g_build_filename(folder, name, NULL) : NULL;
}
