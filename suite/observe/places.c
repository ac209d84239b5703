#include "observe/places.h"

#include "util/files.h"
#include "util/text.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRANSIENT                                                                                  \
    "^/(var/)?run/|^/etc/(resolv\\.conf|hosts|hostname|ld\\.so\\.cache|passwd|group)$|"            \
    "/\\.(cache|ccache|nv|triton|cupy|pytest_cache|hypothesis)(/|$)|/__pycache__(/|$)|"            \
    "/torchinductor_"

static bool has_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool place_is_in_environment(const char *path) {
    if (strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"))
        return true;
    g_autofree char *folder = g_strdup(path);
    for (; *folder && !has_file(folder, ".git"); *strrchr(folder, '/') = '\0')
        if (has_file(folder, "pyvenv.cfg") || has_file(folder, "conda-meta"))
            return true;
    return false;
}

bool place_is_the_systems(const char *path, const char *root) {
    const char *const systems[] = {"/usr", "/lib",  "/lib64",
                                   "/bin", "/sbin", "/etc",
                                   "/opt", "/nix",  g_getenv("CONDA_PREFIX")};
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        if (systems[i] && *systems[i] && path_below(systems[i], path) &&
            !(path_below(systems[i], root) && path_below(root, path)))
            return true;
    return false;
}

static bool is_in_scratch(const char *path, const char *temporary) {
    const char *rest = path_below(temporary, path);
    return rest && g_str_has_prefix(rest, "/" SCRATCH_PREFIX) &&
           strcspn(rest + 1, "/") == strlen(SCRATCH_PREFIX "XXXXXX");
}

bool place_is_transient(const char *path) {
    static GRegex *transient;
    if (!transient)
        transient = g_regex_new(TRANSIENT, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(transient, path, 0, NULL) || path_below(g_get_user_cache_dir(), path) ||
           is_in_scratch(path, "/tmp") || is_in_scratch(path, g_get_tmp_dir());
}

bool place_holds_machine_code(const char *path) {
    static const char *const magics[] = {ELFMAG, "!<ar", "\x50\xED\x55\xBA"};
    char start[SELFMAG + 1] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, start, SELFMAG) == SELFMAG;
    if (file >= 0)
        close(file);
    for (size_t i = 0; is_read && i < G_N_ELEMENTS(magics); i++)
        if (g_str_equal(start, magics[i]))
            return true;
    return false;
}

char *place_source_of(const char *path) {
    const char *cache = g_str_has_suffix(path, ".pyc") ? g_strrstr(path, "/__pycache__/") : NULL;
    if (!cache)
        return g_strdup(path);
    const char *name = cache + strlen("/__pycache__/");
    return g_strdup_printf("%.*s/%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."),
                           name);
}

void place_add_stamp(GChecksum *hash, const char *path) {
    struct stat status = {0};
    lstat(path, &status);
    g_autofree char *stamp =
        S_ISREG(status.st_mode)
            ? g_strdup_printf("%jd %jd.%09ld", (intmax_t)status.st_size,
                              (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
            : g_file_read_link(path, NULL);
    text_add_to_digest(hash, stamp);
    g_autoptr(GPtrArray) entries = S_ISDIR(status.st_mode) ? file_list(path, "") : NULL;
    for (size_t i = 0; entries && i < entries->len; i++)
        if (!g_str_has_suffix(entries->pdata[i], "/__pycache__"))
            text_add_to_digest(hash, strrchr(entries->pdata[i], '/'));
}
