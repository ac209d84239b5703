#include "worker/build_info.h"

#include "observe/places.h"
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

static const char *interned_digest(GChecksum *hash) {
    g_autofree char *digest = text_short_digest(hash);
    return g_intern_string(digest);
}

static const char *section_digest(const char *path, const char *const *wanted) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    hash_sections(hash, path, wanted);
    return interned_digest(hash);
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

static const char *exported(void *handle, const char *symbol) {
    const char *(*text)(void) = dlsym(handle, symbol);
    g_autofree char *valid = text && *text() ? g_utf8_make_valid(text(), -1) : NULL;
    return g_intern_string(valid);
}

GPtrArray *module_libraries(const struct module *module) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    add_with_needs(paths, module->handle);
    return paths;
}

static void put_libraries(struct build *build, const GPtrArray *paths, const char *root) {
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GChecksum) data = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i), *inside = path_below(root, path);
        if (i == 0 || !place_is_the_systems(path, root)) {
            hash_sections(code, path, code_sections);
            hash_sections(data, path, data_sections);
        } else {
            labels_add(build->system, strrchr(path, '/') + 1,
                       section_digest(path, build_id_section));
        }
        const char *listed = g_intern_string(inside ? inside + 1 : path);
        g_array_append_val(build->libraries, listed);
    }
    build->code = interned_digest(code);
    build->data = interned_digest(data);
}

struct build module_describe_build(const struct module *module, const char *root) {
    g_autoptr(GPtrArray) paths = module_libraries(module);
    struct build build = {.compiler = exported(module->handle, "kg_module_toolkit"),
                          .flags = exported(module->handle, "kg_module_flags"),
                          .host_compiler = section_digest(module->path, compilers_section),
                          .libraries = ARRAY_NEW(const char *),
                          .system = ARRAY_NEW(struct label),
                          .kernels = ARRAY_NEW(struct built_kernel)};
    put_libraries(&build, paths, root);
    return build;
}
