/* What the static libraries of Debian 12 and 13 call, and the wheel's link would lack. */
#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Debian 13's libelf.a leaves these out. Only elf_getdata_rawchunk fills the tree, and a call to
 * that would not link. */
__attribute__((weak)) void eu_search_tree_init(void *tree) {
    (void)tree;
}

__attribute__((weak)) void eu_search_tree_fini(void *tree, void (*free_node)(void *)) {
    (void)tree, (void)free_node;
}

#if !__GLIBC_PREREQ(2, 34)
/* GLib then closes the descriptors one by one, as it does on an old kernel. */
int close_range(unsigned first, unsigned last, int flags) {
    (void)first, (void)last, (void)flags;
    errno = ENOSYS;
    return -1;
}

size_t strlcpy(char *to, const char *from, size_t size) {
    return snprintf(to, size, "%s", from);
}

size_t strlcat(char *to, const char *from, size_t size) {
    size_t used = strnlen(to, size);
    return used + strlcpy(to + used, from, size - used);
}

/* C23's versions differ only in reading 0b as a prefix. */
#define CONVERSION(type, name)                                                                     \
    type __isoc23_##name(const char *text, char **end, int base) {                                 \
        return name(text, end, base);                                                              \
    }
#define CONVERSION_IN_LOCALE(type, name)                                                           \
    type __isoc23_##name(const char *text, char **end, int base, locale_t locale) {                \
        return name(text, end, base, locale);                                                      \
    }
#define SCANNER(source_type, name)                                                                 \
    int __isoc23_##name(source_type source, const char *format, ...) {                             \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int count = v##name(source, format, values);                                               \
        va_end(values);                                                                            \
        return count;                                                                              \
    }

CONVERSION(long, strtol)
CONVERSION(long long, strtoll)
CONVERSION(unsigned long, strtoul)
CONVERSION_IN_LOCALE(long long, strtoll_l)
CONVERSION_IN_LOCALE(unsigned long long, strtoull_l)
SCANNER(const char *, sscanf)
SCANNER(FILE *, fscanf)
#endif
