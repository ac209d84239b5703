#include "worker/fingerprint.h"

#include "util/files.h"
#include "util/text.h"
#include "worker/build_info.h"
#include "worker/code_hash.h"

#include <glob.h>

#define DATA_PREFIX "@data/"

struct fingerprinter {
    const char *root, *project;
    GHashTable *files, *modules; /* digests, by path */
};

struct fingerprinter *fingerprinter_new(const char *root, const char *project) {
    struct fingerprinter made = {root, project,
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

/* A format that builds a path in some folder stands for every file that it could name. */
static char *pattern_of(const char *literal) {
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) conversion = g_regex_new("%[-+#.\\d]*[hlzj]*[sdiuxc]", G_REGEX_RAW, 0, NULL);
    g_autofree char *escaped = g_regex_replace(special, literal, -1, 0, "\\\\\\0", 0, NULL);
    return g_regex_replace_literal(conversion, escaped, -1, 0, "*", 0, NULL);
}

/* A size is no file, though a shard's results may be called 1. */
static bool is_number(const char *text) {
    double number;
    return text_to_real(text, &number);
}

static bool is_path_format(const char *literal) {
    const char *slash = strchr(literal, '/'), *percent = strchr(literal, '%');
    return slash && percent > slash;
}

/* Only the project's own: /proc/cpuinfo, say, belongs to the machine. */
static void add_named_files(struct fingerprinter *fingerprinter, GHashTable *digests,
                            const char *literal, const char *folder) {
    g_autofree char *path = g_canonicalize_filename(literal, folder);
    if (!path_below(g_path_is_absolute(literal) ? fingerprinter->root : "", path))
        return;
    g_autofree char *pattern = is_path_format(literal) ? pattern_of(path) : NULL;
    glob_t found = {0};
    if (pattern)
        glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i <= found.gl_pathc; i++) {
        const char *digest = file_digest(fingerprinter, i ? found.gl_pathv[i - 1] : path);
        if (digest)
            g_hash_table_add(digests, (char *)digest);
    }
    globfree(&found);
}

/* The files that the code opens by itself, such as stored outputs, cubins and plug-ins. */
static void add_literals(struct fingerprinter *fingerprinter, GHashTable *digests,
                         const char *library) {
    g_auto(elf_file) file = elf_file_open(library);
    const struct elf_section *constants = elf_file_find(&file, ".rodata");
    g_autofree char *beside = g_path_get_dirname(library), *here = g_get_current_dir();
    for (size_t at = 0, length; constants && at < constants->size; at += length + 1) {
        const char *text = constants->bytes + at;
        length = strnlen(text, constants->size - at);
        if (length == 0 || at + length == constants->size || !g_utf8_validate(text, -1, NULL) ||
            is_number(text))
            continue;
        add_named_files(fingerprinter, digests, text, fingerprinter->project);
        if (!g_str_equal(here, fingerprinter->project))
            add_named_files(fingerprinter, digests, text, here);
        if (strstr(text, ".so"))
            add_named_files(fingerprinter, digests, text, beside);
    }
}

static const char *module_digest(struct fingerprinter *fingerprinter, const struct module *module) {
    char *digest = g_hash_table_lookup(fingerprinter->modules, module->path);
    if (digest)
        return digest;
    g_autoptr(GPtrArray) libraries = module_libraries(module);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < libraries->len; i++)
        if (i == 0 || library_is_the_projects(libraries->pdata[i], fingerprinter->root)) {
            text_add_to_digest(hash, file_digest(fingerprinter, libraries->pdata[i]));
            add_literals(fingerprinter, named, libraries->pdata[i]);
        }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(named), (GCompareFunc)strcmp);
    for (const GList *item = sorted; item; item = item->next)
        text_add_to_digest(hash, item->data);
    digest = text_short_digest(hash);
    g_hash_table_insert(fingerprinter->modules, g_strdup(module->path), digest);
    return digest;
}

/* A file counts by its contents, wherever it lies. */
static void add_parameter(struct fingerprinter *fingerprinter, GChecksum *hash, const char *value) {
    const char *data = g_getenv("KERNELGATE_TEST_DATA");
    g_autofree char *path = data && g_str_has_prefix(value, DATA_PREFIX)
                                ? g_build_filename(data, value + strlen(DATA_PREFIX), NULL)
                                : g_strdup(value);
    const char *contents = is_number(value) ? NULL : file_digest(fingerprinter, path);
    text_add_to_digest(hash, contents);
    text_add_to_digest(hash, contents && strpbrk(value, "/.") ? NULL : value);
}

char *fingerprint_of(struct fingerprinter *fingerprinter, const struct case_plan *plan) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    text_add_to_digest(hash, module_digest(fingerprinter, plan->module));
    text_add_to_digest(hash, plan->name);
    const char *name;
    json_t *value;
    json_object_foreach (plan->parameters, name, value) {
        text_add_to_digest(hash, name);
        add_parameter(fingerprinter, hash, json_string_value(value));
    }
    return text_short_digest(hash);
}
