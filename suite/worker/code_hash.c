#include "worker/code_hash.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define FATBIN_MAGIC 0xBA55ED50U
#define FATBIN_TABLE ".nvFatBinSegment"
enum { NVCC_HASH_DIGITS = 8 };

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
};

static void add_bytes(GChecksum *hash, const void *bytes, uint64_t size) {
    g_checksum_update(hash, (const guchar *)&size, sizeof size);
    g_checksum_update(hash, bytes, (gssize)size);
}

/* nvcc names what is local to a file after hashes of its absolute path. */
static void add_without_path_hashes(GChecksum *hash, const char *bytes, size_t size) {
    static const char *const leads[] = {"_INTERNAL_", "_GLOBAL__N__", "_cu_"};
    g_autofree char *copy = g_memdup2(bytes, size);
    for (size_t i = 0; size && i < G_N_ELEMENTS(leads); i++) {
        char *end = copy + size;
        for (char *at = copy; (at = memmem(at, end - at, leads[i], strlen(leads[i])));) {
            size_t digits = 0;
            at += strlen(leads[i]);
            while (digits < NVCC_HASH_DIGITS && at + digits < end && g_ascii_isxdigit(at[digits]))
                digits++;
            memset(at, '0', digits == NVCC_HASH_DIGITS ? digits : 0);
        }
    }
    add_bytes(hash, copy, size);
}

static void add_section(GChecksum *hash, const struct elf_section *section) {
    add_without_path_hashes(hash, section->name, strlen(section->name));
    add_bytes(hash, &section->header.sh_size, sizeof section->header.sh_size);
    if (g_str_equal(section->name, ".rodata"))
        add_without_path_hashes(hash, section->bytes, section->size);
    else
        add_bytes(hash, section->bytes, section->size);
}

/* A cubin's launch bounds and register counts are in sections that are not loaded. */
static void add_device_image(GChecksum *hash, const char *image, size_t length) {
    g_auto(elf_file) file = elf_file_read(image, length);
    if (!file.count) /* PTX, or compressed */
        add_without_path_hashes(hash, image, length);
    for (size_t i = 0; i < file.count; i++) {
        const struct elf_section *section = &file.sections[i];
        GElf_Word type = section->header.sh_type;
        if (type != SHT_STRTAB && type != SHT_SYMTAB && type != SHT_NOTE &&
            !strstr(section->name, ".debug_") && !strstr(section->name, ".nv_debug"))
            add_section(hash, section);
    }
}

/* Each of these two returns how many bytes it understood. */
static size_t add_fatbin_entries(GChecksum *hash, const char *bytes, size_t size) {
    struct fatbin_entry entry;
    size_t at = 0;
    for (; size - at >= sizeof entry; at += entry.header_size + entry.size) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > size - at ||
            entry.size > size - at - entry.header_size)
            break;
        add_device_image(hash, bytes + at + entry.header_size, entry.size);
    }
    return at;
}

static size_t add_fatbins(GChecksum *hash, const char *bytes, size_t size) {
    struct fatbin_header header;
    size_t at = 0;
    for (; size - at >= sizeof header; at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.magic != FATBIN_MAGIC || header.header_size != sizeof header ||
            header.size > size - at - sizeof header ||
            add_fatbin_entries(hash, bytes + at + sizeof header, header.size) != header.size)
            break;
    }
    return at;
}

/* A call to another imported function changes only this name. Not the whole string table, which
 * also holds the folders to search. */
static void add_symbol_names(GChecksum *hash, const struct elf_file *file,
                             const struct elf_section *section) {
    Elf_Data *symbols = elf_getdata(section->handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(file->handle, section->header.sh_link, symbol.st_name);
        if (name)
            add_without_path_hashes(hash, name, strlen(name));
    }
}

/* Null unless the linker has put the device code after all else, where its size moves nothing. */
static const GElf_Shdr *device_code_if_apart(const struct elf_file *file) {
    const struct elf_section *code = elf_file_find(file, ".nv_fatbin"),
                             *table = elf_file_find(file, FATBIN_TABLE);
    return code && table && code->header.sh_addr > table->header.sh_addr ? &code->header : NULL;
}

/* Where each file's device code starts depends on the line tables of those before it. */
static void add_without_pointers_into(GChecksum *hash, const struct elf_section *section,
                                      const GElf_Shdr *target) {
    g_autofree uint64_t *words = g_memdup2(section->bytes, section->size);
    for (size_t i = 0; i < section->size / sizeof *words; i++)
        if (words[i] - target->sh_addr < target->sh_size)
            words[i] = 0;
    add_bytes(hash, words, section->size);
}

static bool holds_code_or_data(const GElf_Shdr *header) {
    GElf_Word type = header->sh_type;
    return header->sh_flags & SHF_ALLOC && type != SHT_NOTE && type != SHT_STRTAB &&
           type != SHT_DYNAMIC && type != SHT_HASH && type != SHT_GNU_HASH &&
           type != SHT_GNU_verneed && type != SHT_GNU_verdef;
}

void code_hash_add(GChecksum *hash, const char *image, size_t length) {
    g_auto(elf_file) file = elf_file_read(image, length);
    const GElf_Shdr *apart = device_code_if_apart(&file);
    if (!file.count)
        add_bytes(hash, image, length);
    for (size_t i = 0; i < file.count; i++) {
        const struct elf_section *section = &file.sections[i];
        if (section->header.sh_type == SHT_DYNSYM) {
            add_symbol_names(hash, &file, section);
        } else if (g_str_equal(section->name, ".nv_fatbin") ||
                   g_str_equal(section->name, "__nv_relfatbin")) {
            size_t understood = add_fatbins(hash, section->bytes, section->size);
            add_bytes(hash, section->bytes + understood, section->size - understood);
        } else if (apart && (g_str_equal(section->name, ".rela.dyn") ||
                             g_str_equal(section->name, FATBIN_TABLE))) {
            add_without_pointers_into(hash, section, apart);
        } else if (holds_code_or_data(&section->header)) {
            add_section(hash, section);
        }
    }
}
