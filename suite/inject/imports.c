/* Diverts calls by rewriting the loader's tables. LD_PRELOAD would reach into every process of a
 * command, and a program that is built with a sanitizer refuses it. */
#include "inject/parts.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_LIBRARIES = 4096 };

#if defined(__aarch64__)
enum { BOUND_LATE = R_AARCH64_JUMP_SLOT, BOUND_AT_ONCE = R_AARCH64_GLOB_DAT };
#else
enum { BOUND_LATE = R_X86_64_JUMP_SLOT, BOUND_AT_ONCE = R_X86_64_GLOB_DAT };
#endif

/* It stays writable, since a table that is bound late must be. */
bool imports_overwrite(void **slot, void *value) {
    size_t page_bytes = sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    return true;
}

static Elf64_Xword dynamic_value(const struct link_map *map, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void *at_offset(const struct link_map *map, Elf64_Addr offset) {
    return (void *)(map->l_addr + offset); // NOLINT(performance-no-int-to-ptr)
}

/* The loader has made these absolute, except where the section is read-only. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag) {
    Elf64_Addr value = dynamic_value(map, tag);
    return at_offset(map, value >= map->l_addr ? value - map->l_addr : value);
}

static bool divert_one(const struct link_map *map, const Elf64_Rela *relocation, const char *name,
                       const struct diversion *diversions, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, diversions[i].symbol) == 0)
            return imports_overwrite((void **)at_offset(map, relocation->r_offset),
                                     diversions[i].to);
    return false;
}

bool imports_divert(void *library, const struct diversion *diversions, size_t count) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0 || !map->l_ld)
        return false;
    const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    const struct {
        const Elf64_Rela *relocations;
        size_t first, bytes;
    } tables[] = {{dynamic_table(map, DT_JMPREL), 0, dynamic_value(map, DT_PLTRELSZ)},
                  {dynamic_table(map, DT_RELA), dynamic_value(map, DT_RELACOUNT),
                   dynamic_value(map, DT_RELASZ)}};
    bool has_any = false;
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++)
        for (size_t i = tables[table].first;
             tables[table].relocations && i < tables[table].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *relocation = &tables[table].relocations[i];
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
            uint32_t type = ELF64_R_TYPE(relocation->r_info);
            if ((type == BOUND_LATE || type == BOUND_AT_ONCE) && symbol->st_shndx == SHN_UNDEF)
                has_any |= divert_one(map, relocation, names + symbol->st_name, diversions, count);
        }
    return has_any;
}

struct paths {
    char *all[MOST_LIBRARIES];
    size_t count;
};

static int note_path(struct dl_phdr_info *library, size_t size, void *data) {
    struct paths *paths = data;
    (void)size;
    paths->all[paths->count] = strdup(library->dlpi_name);
    paths->count += paths->all[paths->count] != NULL;
    return paths->count == MOST_LIBRARIES;
}

static void *map_of(void *library) {
    void *map = NULL;
    dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
    return map;
}

/* Opening a library waits for a thread that is still loading it. The tracer's own calls stay. */
void imports_divert_all(const struct diversion *diversions, size_t count) {
    static struct paths paths;
    void *own = NULL;
    dladdr1(&paths, &(Dl_info){0}, &own, RTLD_DL_LINKMAP);
    dl_iterate_phdr(note_path, &paths);
    while (paths.count) {
        char *path = paths.all[--paths.count];
        void *library = dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
        if (library && map_of(library) != own)
            imports_divert(library, diversions, count);
        if (library)
            dlclose(library);
        free(path);
    }
}
