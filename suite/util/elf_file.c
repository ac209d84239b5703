#include "util/elf_file.h"

#include <stdbool.h>

static bool read_section(Elf *elf, size_t index, size_t names, struct elf_section *section) {
    section->handle = elf_getscn(elf, index);
    const Elf_Data *data = elf_rawdata(section->handle, NULL);
    if (!data || !gelf_getshdr(section->handle, &section->header))
        return false;
    section->name = elf_strptr(elf, names, section->header.sh_name);
    section->bytes = data->d_buf ? data->d_buf : "";
    section->size = data->d_buf ? data->d_size : 0;
    return section->name;
}

struct elf_file elf_file_read(const char *image, size_t length) {
    elf_version(EV_CURRENT);
    struct elf_file file = {.handle = elf_memory((char *)image, length)};
    size_t count, names;
    if (elf_getshdrnum(file.handle, &count) != 0 || elf_getshdrstrndx(file.handle, &names) != 0)
        return file;
    file.sections = g_new(struct elf_section, count);
    for (size_t i = 0; i < count; i++)
        if (!read_section(file.handle, i, names, &file.sections[i]))
            return file;
    file.count = count;
    return file;
}

struct elf_file elf_file_open(const char *path) {
    GMappedFile *mapping = g_mapped_file_new(path, FALSE, NULL);
    if (!mapping)
        return (struct elf_file){0};
    struct elf_file file =
        elf_file_read(g_mapped_file_get_contents(mapping), g_mapped_file_get_length(mapping));
    file.mapping = mapping;
    return file;
}

void elf_file_clear(struct elf_file *file) {
    g_free(file->sections);
    elf_end(file->handle);
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
}

const struct elf_section *elf_file_find(const struct elf_file *file, const char *name) {
    for (size_t i = 0; i < file->count; i++)
        if (g_str_equal(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}
