/* The sections of an ELF image, through libelf: a host's library, or a cubin. */
#ifndef UTIL_ELF_FILE_H
#define UTIL_ELF_FILE_H

#include <gelf.h>
#include <glib.h>

struct elf_section {
    Elf_Scn *handle;
    const char *name;
    GElf_Shdr header;
    const char *bytes;
    size_t size; /* 0 for a section that takes no room in the image */
};

/* It has no sections unless the image is a whole ELF file. */
struct elf_file {
    size_t count;
    struct elf_section *sections;
    Elf *handle;
    GMappedFile *mapping;
};

/* The image must outlive the result. */
struct elf_file elf_file_read(const char *image, size_t length);
struct elf_file elf_file_open(const char *path);
void elf_file_clear(struct elf_file *file);

/* The first of this name, or null. */
const struct elf_section *elf_file_find(const struct elf_file *file, const char *name);

typedef struct elf_file elf_file;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(elf_file, elf_file_clear)

#endif
