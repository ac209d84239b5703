#include "sanitize/kernels.h"

#include <stdbool.h>
#include <string.h>

/* In an identity it stands for a longer name, with hashes. */
#define LOCAL_NAME "_GLOBAL__N_"

static bool is_mangled(const char *symbol) {
    return g_str_has_prefix(symbol, "_Z");
}

/* A name follows its length. Returns where it ends, or null if there is none. */
static const char *read_name(const char *at, const char **name) {
    size_t length = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, (char **)name, 10) : 0;
    return length && length <= strlen(*name) ? *name + length : NULL;
}

/* L marks a static name. Only a nested one, after N, has several parts. */
char *kernel_function(const char *symbol) {
    GString *function = g_string_new(NULL);
    const char *name, *at = is_mangled(symbol) ? symbol + 2 : "";
    bool is_nested = *at == 'N';
    at += is_nested;
    while ((is_nested || !function->len) && (at = read_name(at + (*at == 'L'), &name)))
        if (!g_str_has_prefix(name, LOCAL_NAME))
            g_string_append_printf(function, "%s%.*s", function->len ? "::" : "", (int)(at - name),
                                   name);
    return g_string_free(function->len ? function : g_string_assign(function, symbol), FALSE);
}

/* A substring, since separate compilation puts more before a static kernel's symbol. */
char *kernel_filter(const char *symbol) {
    if (!strstr(symbol, LOCAL_NAME))
        return g_strconcat(is_mangled(symbol) ? "kns=" : "kne=", symbol, NULL);
    GString *filter = g_string_new("regex=");
    for (const char *at = symbol; *at;) {
        const char *name, *end = read_name(at, &name);
        bool is_local = end && g_str_has_prefix(name, LOCAL_NAME);
        if (is_local)
            g_string_append(filter, ".*");
        else
            g_string_append_c(filter, g_ascii_isalnum(*at) || *at == '_' ? *at : '.');
        at = is_local ? end : at + 1;
    }
    return g_string_free(filter, FALSE);
}

char *kernel_filter_for_variants(const char *symbol) {
    g_autofree char *function = kernel_function(symbol);
    const char *own = strrchr(function, ':') ? strrchr(function, ':') + 1 : function;
    return g_str_equal(function, symbol) ? kernel_filter(symbol)
                                         : g_strdup_printf("kns=%zu%s", strlen(own), own);
}
