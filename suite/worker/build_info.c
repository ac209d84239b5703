#include "worker/build_info.h"

#include "util/elf_file.h"
#include "util/files.h"
#include "util/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* For the report and the history, which tell code from data. A table's pointers, such as a case's
 * launcher, are relocations. */
static const char *const code_sections[] = {".text", ".rodata", ".nv_fatbin", NULL};
static const char *const data_sections[] = {".data", ".data.rel.ro", ".rela.dyn", NULL};

static const char *const build_id_section[] = {".note.gnu.build-id", NULL};
static const char *const compilers_section[] = {".comment", NULL};

static void hash_sections(GChecksum *hash, const char *path, const char *const *wanted) {
    g_auto(elf_file) file = elf_file_open(path);
    for (size_t i = 0; i < file.count; i++) {
        const struct elf_section *section = &file.sections[i];
        if (g_strv_contains(wanted, section->name))
            g_checksum_update(hash, (const guchar *)section->bytes, (gssize)section->size);
    }
}

static void put_digest(json_t *object, const char *key, GChecksum *hash) {
    g_autofree char *digest = text_short_digest(hash), *name = g_utf8_make_valid(key, -1);
    json_object_set_new(object, name, json_string(digest));
}

static void put_section_digest(json_t *object, const char *key, const char *path,
                               const char *const *wanted) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    hash_sections(hash, path, wanted);
    put_digest(object, key, hash);
}

static const char *string_table(const struct link_map *object) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) /* the loader has relocated it on most systems */
            return (const char *)entry->d_un.d_ptr +
                   (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0);
    return NULL;
}

static void add_with_needs(GPtrArray *paths, void *handle) {
    struct link_map *object;
    g_autofree char *path =
        dlinfo(handle, RTLD_DI_LINKMAP, &object) == 0 ? realpath(object->l_name, NULL) : NULL;
    if (!path || g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        return;
    g_ptr_array_add(paths, g_steal_pointer(&path));
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        void *needed = dlopen(string_table(object) + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        if (needed)
            add_with_needs(paths, needed);
    }
}

static void put_exported(json_t *build, const char *key, void *handle, const char *symbol) {
    const char *(*text)(void) = dlsym(handle, symbol);
    if (text && *text())
        json_object_set_new(build, key, text_to_json(text()));
}

GPtrArray *module_libraries(const struct module *module) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    add_with_needs(paths, module->handle);
    return paths;
}

bool library_is_the_projects(const char *path, const char *root) {
    const char *const systems[] = {"/usr", "/lib", "/lib64",
                                   "/opt", "/nix", g_getenv("CONDA_PREFIX")};
    bool is_systems = false;
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        is_systems |= systems[i] && path_below(systems[i], path) &&
                      !(path_below(systems[i], root) && path_below(root, path));
    return !is_systems;
}

static void put_libraries(json_t *build, const GPtrArray *paths, const char *root) {
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GChecksum) data = g_checksum_new(G_CHECKSUM_MD5);
    json_t *libraries = json_array(), *system = json_object();
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i), *inside = path_below(root, path);
        if (i == 0 || library_is_the_projects(path, root)) {
            hash_sections(code, path, code_sections);
            hash_sections(data, path, data_sections);
        } else {
            put_section_digest(system, strrchr(path, '/') + 1, path, build_id_section);
        }
        json_array_append_new(libraries, text_to_json(inside ? inside + 1 : path));
    }
    put_digest(build, "code", code);
    put_digest(build, "data", data);
    json_object_set_new(build, "libraries", libraries);
    json_object_set_new(build, "system", system);
}

json_t *module_describe_build(const struct module *module, const char *root) {
    json_t *build = json_object();
    g_autoptr(GPtrArray) paths = module_libraries(module);
    put_exported(build, "compiler", module->handle, "kg_module_toolkit");
    put_exported(build, "flags", module->handle, "kg_module_flags");
    put_section_digest(build, "host_compiler", module->path, compilers_section);
    put_libraries(build, paths, root);
    return build;
}
