#include "worker/fingerprint.h"

#include "observe/places.h"
#include "util/text.h"
#include "worker/build_info.h"
#include "worker/code_hash.h"

#include <stdlib.h>

#define DATA_PREFIX "@data/"

struct fingerprinter {
    const char *root;
    GHashTable *files, *modules; /* digests, by path */
};

struct fingerprinter *fingerprinter_new(const char *root) {
    struct fingerprinter made = {root,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&made, sizeof made);
}

void fingerprinter_free(struct fingerprinter *fingerprinter) {
    g_hash_table_unref(fingerprinter->files);
    g_hash_table_unref(fingerprinter->modules);
    g_free(fingerprinter);
}

/* Null if there is no such file. One that cannot be read is like no other. */
static const char *file_digest(struct fingerprinter *fingerprinter, const char *path) {
    char *digest = g_hash_table_lookup(fingerprinter->files, path);
    if (digest || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return digest;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    if (file)
        code_hash_add(hash, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    digest = file ? text_short_digest(hash) : g_uuid_string_random();
    g_hash_table_insert(fingerprinter->files, g_strdup(path), digest);
    return digest;
}

/* A size is no file, though a shard's results may be called 1. */
static bool is_number(const char *text) {
    double number;
    return text_to_real(text, &number);
}

static const char *module_digest(struct fingerprinter *fingerprinter, const struct module *module) {
    char *digest = g_hash_table_lookup(fingerprinter->modules, module->path);
    if (digest)
        return digest;
    g_autoptr(GPtrArray) libraries = module_libraries(module);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < libraries->len; i++)
        if (i == 0 || !place_is_the_systems(libraries->pdata[i], fingerprinter->root))
            text_add_to_digest(hash, file_digest(fingerprinter, libraries->pdata[i]));
    digest = text_short_digest(hash);
    g_hash_table_insert(fingerprinter->modules, g_strdup(module->path), digest);
    return digest;
}

/* A file counts by its contents, wherever it lies. */
static void add_parameter(struct fingerprinter *fingerprinter, GChecksum *hash, const char *value,
                          json_t *hashed) {
    const char *data = g_getenv("KERNELGATE_TEST_DATA");
    g_autofree char *path = data && g_str_has_prefix(value, DATA_PREFIX)
                                ? g_build_filename(data, value + strlen(DATA_PREFIX), NULL)
                                : g_strdup(value);
    const char *contents = is_number(value) ? NULL : file_digest(fingerprinter, path);
    g_autofree char *real = contents ? realpath(path, NULL) : NULL;
    if (real)
        json_array_append_new(hashed, text_to_json(real));
    text_add_to_digest(hash, contents);
    text_add_to_digest(hash, contents && strpbrk(value, "/.") ? NULL : value);
}

char *fingerprint_of(struct fingerprinter *fingerprinter, const struct case_plan *plan,
                     json_t *hashed) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    text_add_to_digest(hash, module_digest(fingerprinter, plan->module));
    text_add_to_digest(hash, plan->name);
    const char *name;
    json_t *value;
    json_object_foreach (plan->parameters, name, value) {
        text_add_to_digest(hash, name);
        add_parameter(fingerprinter, hash, json_string_value(value), hashed);
    }
    return text_short_digest(hash);
}
