#include "source/software.h"

#include "observe/packages.h"
#include "observe/places.h"
#include "util/elf_file.h"
#include "util/files.h"
#include "util/text.h"

#include <sys/random.h>

enum { KEY_BYTES = 32, DIGEST_DIGITS = 8 };

static json_t *put(json_t *software, const char *kind, const char *name, const char *value) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (!json_object_get(software, kind))
        json_object_set_new(software, kind, json_object());
    json_object_set_new(json_object_get(software, kind), valid, text_to_json(value));
    return json_object_get(json_object_get(software, kind), valid);
}

static void put_library(json_t *software, const char *name, const char *path) {
    g_auto(elf_file) file = elf_file_open(path);
    const struct elf_section *identity = elf_file_find(&file, ".note.gnu.build-id");
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    if (identity)
        g_checksum_update(hash, (const guchar *)identity->bytes, (gssize)identity->size);
    else
        place_add_stamp(hash, path);
    g_autofree char *digest = g_strndup(g_checksum_get_string(hash), DIGEST_DIGITS);
    put(software, "libraries", name, digest);
}

/* A module that no installer lists is named by its first file. */
void software_add_file(json_t *software, const char *path) {
    const struct package *package = package_of(path);
    const char *module = strstr(path, "-packages/");
    module = module ? strchr(module, '/') + 1 : NULL;
    if (package)
        put(software, "packages", package->name, package->version);
    else if (module && g_regex_match_simple("^[^/]+(/__init__)?\\.py$", module, G_REGEX_RAW, 0))
        put_library(software, module, path);
    else if (!strstr(path, ".cpython-") && !g_str_has_suffix(path, ".py") &&
             place_holds_machine_code(path))
        put_library(software, strrchr(path, '/') + 1, path);
}

/* Not in the cache, which CI services copy around. Where it cannot be kept, it lasts one run. */
static const guchar *own_key(void) {
    static guchar key[KEY_BYTES];
    static bool is_known;
    if (is_known)
        return key;
    const char *given = g_getenv("XDG_STATE_HOME");
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".local/state", NULL);
    g_autofree char *folder = g_build_filename(given && *given ? given : usual, "kernelgate", NULL);
    g_autofree char *path = g_build_filename(folder, "key", NULL), *kept = NULL;
    size_t size = 0;
    is_known = true;
    if (g_file_get_contents(path, &kept, &size, NULL) && size == sizeof key)
        return memcpy(key, kept, sizeof key);
    if (getrandom(key, sizeof key, 0) != sizeof key)
        g_error("the kernel gives no random bytes");
    if (!kept && g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, (char *)key, sizeof key, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0600, NULL);
    return key;
}

static char *keyed_digest(const char *text) {
    char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, own_key(), KEY_BYTES, text, -1);
    digest[DIGEST_DIGITS] = '\0';
    return digest;
}

const char *software_add_variable(json_t *software, const char *name, char **environment) {
    const char *value = g_environ_getenv(environment, name);
    g_autofree char *key = keyed_digest(""), *pair = g_strconcat(name, "=", value, NULL);
    json_object_set_new(software, "key", json_string(key));
    if (!value)
        return NULL;
    g_autofree char *digest = keyed_digest(pair);
    return json_string_value(put(software, "variables", name, digest));
}
