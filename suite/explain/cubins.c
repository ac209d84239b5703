#include "explain/cubins.h"

#include "trace/symbols.h"
#include "util/elf_file.h"
#include "util/text.h"

#define CODE_PREFIX ".text."
/* Of the records in .nv.info, as `cuobjdump -elf` shows them. */
enum { FORMAT_SIZED = 4, ATTRIBUTE_STACK_SIZE = 0x12, ATTRIBUTE_REGISTERS = 0x2f };

struct attribute {
    guint8 format, kind;
    guint16 size;
    guint32 symbol, value;
};

struct cubin {
    const char *path;
    struct elf_file file;
};

struct cubins {
    GArray *files;     /* struct cubin */
    GHashTable *found; /* by identity: arrays of struct kernel_code */
};

static void cubin_clear(void *data) {
    struct cubin *cubin = data;
    elf_file_clear(&cubin->file);
}

static void free_codes(void *codes) {
    g_array_unref(codes);
}

static guint32 read_attribute(const struct elf_section *info, guint32 symbol, guint8 kind) {
    struct attribute record;
    for (size_t at = 0; info && at + sizeof record <= info->size;) {
        memcpy(&record, info->bytes + at, sizeof record);
        if (record.format == FORMAT_SIZED && record.kind == kind && record.symbol == symbol)
            return record.value == G_MAXUINT32 ? 0 : record.value; /* unknown, under recursion */
        at +=
            offsetof(struct attribute, symbol) + (record.format == FORMAT_SIZED ? record.size : 0);
    }
    return 0;
}

/* A code section's sh_info has its symbol's index below the top byte. */
static struct kernel_code code_in(const struct cubin *cubin, const struct elf_section *section,
                                  const struct elf_section *info) {
    guint32 index = section->header.sh_info & 0xffffff;
    return (struct kernel_code){cubin->path,
                                section->bytes,
                                section->size,
                                index,
                                read_attribute(info, index, ATTRIBUTE_REGISTERS),
                                read_attribute(info, index, ATTRIBUTE_STACK_SIZE)};
}

static void add_codes(GHashTable *found, const struct cubin *cubin) {
    const struct elf_section *info = elf_file_find(&cubin->file, ".nv.info");
    for (size_t i = 0; i < cubin->file.count; i++) {
        const struct elf_section *section = &cubin->file.sections[i];
        if (!g_str_has_prefix(section->name, CODE_PREFIX))
            continue;
        g_autofree char *identity = symbol_identity(section->name + strlen(CODE_PREFIX));
        if (!g_hash_table_contains(found, identity))
            g_hash_table_insert(found, g_strdup(identity),
                                g_array_new(FALSE, FALSE, sizeof(struct kernel_code)));
        struct kernel_code code = code_in(cubin, section, info);
        g_array_append_val(g_hash_table_lookup(found, identity), code);
    }
}

struct cubins *cubins_open(const GPtrArray *paths) {
    struct cubins cubins = {g_array_new(FALSE, FALSE, sizeof(struct cubin)),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_codes)};
    g_array_set_clear_func(cubins.files, cubin_clear);
    for (size_t i = 0; i < paths->len; i++) {
        struct cubin cubin = {paths->pdata[i], elf_file_open(paths->pdata[i])};
        g_array_append_val(cubins.files, cubin);
        add_codes(cubins.found, &cubin);
    }
    return g_memdup2(&cubins, sizeof cubins);
}

void cubins_free(struct cubins *cubins) {
    if (!cubins)
        return;
    g_hash_table_unref(cubins->found);
    g_array_unref(cubins->files);
    g_free(cubins);
}

static bool are_equal(const struct kernel_code *one, const struct kernel_code *other) {
    return one->size == other->size && memcmp(one->bytes, other->bytes, one->size) == 0;
}

/* Negative unless all those with these registers, or with 0 all, are the same code. */
static int find_only(const GArray *codes, guint32 registers) {
    int only = -1;
    for (int i = 0; i < (int)codes->len; i++) {
        const struct kernel_code *code = &g_array_index(codes, struct kernel_code, i);
        if (registers && code->registers != registers)
            continue;
        if (only >= 0 && !are_equal(code, &g_array_index(codes, struct kernel_code, only)))
            return -1;
        only = i;
    }
    return only;
}

const struct kernel_code *cubins_find(const struct cubins *cubins, const char *identity,
                                      guint32 registers) {
    const GArray *codes = g_hash_table_lookup(cubins->found, identity);
    int only = codes ? MAX(find_only(codes, 0), find_only(codes, registers)) : -1;
    return only < 0 ? NULL : &g_array_index(codes, struct kernel_code, only);
}

char *kernel_code_digest(const struct kernel_code *code) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(hash, (const guchar *)code->bytes, (gssize)code->size);
    return text_short_digest(hash);
}
