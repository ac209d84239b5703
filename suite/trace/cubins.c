#include "trace/cubins.h"

#include "inject/tracer.h"
#include "trace/symbols.h"
#include "util/array.h"
#include "util/elf_file.h"
#include "util/files.h"
#include "util/text.h"

#define CODE_PREFIX ".text."
/* Of the records in .nv.info, as `cuobjdump -elf` shows them. */
enum { FORMAT_SIZED = 4, ATTRIBUTE_STACK_SIZE = 0x12, ATTRIBUTE_REGISTERS = 0x2f };
enum { SYMBOL_IS_KERNEL = 0x10 };

struct attribute {
    guint8 format, kind;
    guint16 size;
    guint32 symbol, value;
};

struct cubin {
    char *path;
    struct elf_file file;
};

struct cubins {
    GArray *files;     /* struct cubin */
    GHashTable *found; /* by identity: arrays of struct kernel_code */
};

static void cubin_clear(void *data) {
    struct cubin *cubin = data;
    elf_file_clear(&cubin->file);
    g_free(cubin->path);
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
static guint32 symbol_of(const struct elf_section *section) {
    return section->header.sh_info & 0xffffff;
}

/* With separate compilation, a kernel calls functions that are sections of their own. */
static const char *digest_functions(const struct elf_file *file) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    const struct elf_section *table = elf_file_find(file, ".symtab");
    Elf_Data *symbols = table ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (size_t i = 0; i < file->count; i++) {
        const struct elf_section *section = &file->sections[i];
        if (g_str_has_prefix(section->name, CODE_PREFIX) &&
            gelf_getsym(symbols, (int)symbol_of(section), &symbol) &&
            !(symbol.st_other & SYMBOL_IS_KERNEL))
            g_checksum_update(hash, (const guchar *)section->bytes, (gssize)section->size);
    }
    return g_intern_string(g_checksum_get_string(hash));
}

static void add_codes(GHashTable *found, const struct cubin *cubin) {
    const struct elf_section *info = elf_file_find(&cubin->file, ".nv.info");
    const char *callees = digest_functions(&cubin->file);
    for (size_t i = 0; i < cubin->file.count; i++) {
        const struct elf_section *section = &cubin->file.sections[i];
        if (!g_str_has_prefix(section->name, CODE_PREFIX))
            continue;
        g_autofree char *identity = symbol_identity(section->name + strlen(CODE_PREFIX));
        if (!g_hash_table_contains(found, identity))
            g_hash_table_insert(found, g_strdup(identity), ARRAY_NEW(struct kernel_code));
        struct kernel_code code = {cubin->path,
                                   section->bytes,
                                   section->size,
                                   symbol_of(section),
                                   read_attribute(info, symbol_of(section), ATTRIBUTE_REGISTERS),
                                   read_attribute(info, symbol_of(section), ATTRIBUTE_STACK_SIZE),
                                   callees};
        g_array_append_val(g_hash_table_lookup(found, identity), code);
    }
}

bool cubins_ask(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, TRACE_FACTS_FILE, NULL);
    return file_write(path, "", 0, error);
}

struct cubins *cubins_open(const GPtrArray *paths) {
    struct cubins cubins = {g_array_new(FALSE, FALSE, sizeof(struct cubin)),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_codes)};
    g_array_set_clear_func(cubins.files, cubin_clear);
    for (size_t i = 0; i < paths->len; i++) {
        struct cubin cubin = {g_strdup(paths->pdata[i]), elf_file_open(paths->pdata[i])};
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
    text_add_to_digest(hash, code->callees);
    return text_short_digest(hash);
}

/* A sum, since processes may load them in any order, and a set, since each may load the same. */
const char *cubins_digest(const struct cubins *cubins, const char *identity, guint32 registers) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GArray *codes = g_hash_table_lookup(cubins->found, identity);
    guint64 sum = 0;
    ARRAY_FOREACH (struct kernel_code, code, codes) {
        char *digest = !registers || code->registers == registers ? kernel_code_digest(code) : NULL;
        if (digest && g_hash_table_add(seen, digest))
            sum += g_ascii_strtoull(digest, NULL, 16);
    }
    if (!g_hash_table_size(seen))
        return registers ? cubins_digest(cubins, identity, 0) : NULL;
    g_autofree char *text = g_strdup_printf("%016" G_GINT64_MODIFIER "x", sum);
    return g_intern_string(text);
}
