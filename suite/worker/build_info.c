/* What a module was built from, so that a report can say what changed with its speed. */
#include "worker/module.h"

#include "util/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Not the whole file: debug information and symbol tables differ between two builds of the same
 * source. A table's pointers, such as a case's launcher, are relocations. */
static const char *const code_sections[] = {".text", ".rodata", ".nv_fatbin", NULL};
static const char *const data_sections[] = {".data", ".data.rel.ro", ".rela.dyn", NULL};

static void hash_sections(GChecksum *hash, const char *path, const char *const *wanted) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t length = file ? g_mapped_file_get_length(file) : 0;
    if (length < sizeof(ElfW(Ehdr)))
        return;
    const char *bytes = g_mapped_file_get_contents(file);
    const ElfW(Ehdr) *header = (const void *)bytes;
    if (header->e_shstrndx >= header->e_shnum ||
        header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) > length)
        return;
    const ElfW(Shdr) *sections = (const void *)(bytes + header->e_shoff);
    const char *names = bytes + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (g_strv_contains(wanted, names + sections[i].sh_name))
            g_checksum_update(hash, (const guchar *)bytes + sections[i].sh_offset,
                              (gssize)sections[i].sh_size);
}

static const char *string_table(const struct link_map *object) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) /* the loader has relocated it on most systems */
            return (const char *)entry->d_un.d_ptr +
                   (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0);
    return NULL;
}

/* The real paths of an object and of all that it needs, as the loader resolved them. */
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

json_t *module_describe_build(const struct module *module) {
    json_t *build = json_object(), *libraries = json_array();
    put_exported(build, "compiler", module->handle, "kg_module_toolkit");
    put_exported(build, "flags", module->handle, "kg_module_flags");

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GChecksum) data = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree char *here = realpath(".", NULL), *project = g_strconcat(here, "/", NULL);
    add_with_needs(paths, module->handle);
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i);
        bool in_project = g_str_has_prefix(path, project);
        if (i == 0 || in_project) {
            hash_sections(code, path, code_sections);
            hash_sections(data, path, data_sections);
        }
        json_array_append_new(libraries, text_to_json(path + (in_project ? strlen(project) : 0)));
    }
    json_object_set_new(build, "code", json_stringn(g_checksum_get_string(code), 16));
    json_object_set_new(build, "data", json_stringn(g_checksum_get_string(data), 16));
    json_object_set_new(build, "libraries", libraries);
    return build;
}
