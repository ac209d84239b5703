#include "report/names.h"

#include "report/escape.h"
#include "util/text.h"

#include <string.h>

enum { LEAST_KERNEL = 13, ENOUGH_KERNEL = 36, LEAST_TEST = 8 };

static long length_of(const char *text) {
    return g_utf8_strlen(text, -1);
}

static char *cut_end(const char *text, long most) {
    g_autofree char *start = g_utf8_substring(text, 0, MIN(length_of(text), most - 1));
    return length_of(text) <= most ? g_strdup(text) : g_strconcat(start, "…", NULL);
}

/* Its parameters may hold anything, so only what comes before them is searched. */
static char *shorten_test(const char *test, long most) {
    g_autofree char *path = g_strndup(test, strcspn(test, "["));
    const char *file_end = strstr(path, "::");
    if (length_of(test) <= most || !file_end)
        return escape_shortened(test, most);
    const char *starts[] = {g_strrstr_len(path, file_end - path, "/"), file_end,
                            g_strrstr(path, "::")};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (starts[i] && length_of(test + (starts[i] - path)) < most)
            return g_strconcat("…", test + (starts[i] - path), NULL);
    const char *own = test + (starts[2] - path) + strlen("::");
    long stem = g_utf8_strlen(own, (gssize)strcspn(own, "["));
    if (stem + LEAST_TEST > most || !strchr(own, '['))
        return escape_shortened(own, most);
    g_autofree char *function = g_utf8_substring(own, 0, stem);
    g_autofree char *parameters = escape_shortened(strchr(own, '['), most - stem);
    return g_strconcat(function, parameters, NULL);
}

/* A shape tells a kernel's cases apart, so it stays if it can. */
static char *shorten_kernel(const char *kernel, long most) {
    kernel += g_str_has_prefix(kernel, "void ") ? strlen("void ") : 0;
    const char *shape = g_strrstr(kernel, ":grid=");
    if (!shape)
        return cut_end(kernel, most);
    if (length_of(shape) + LEAST_KERNEL / 2 > most)
        return escape_shortened(kernel, most);
    g_autofree char *name = g_strndup(kernel, shape - kernel);
    g_autofree char *brief = cut_end(name, most - length_of(shape));
    return g_strconcat(brief, shape, NULL);
}

char *name_shortened(const char *name, size_t most) {
    g_autofree char *whole = text_printable(name);
    char *part = strstr(whole, KERNEL_PART);
    if (!part || length_of(whole) <= (long)most)
        return shorten_test(whole, (long)most);
    *part = '\0';
    const char *kernel = part + strlen(KERNEL_PART), *own = g_strrstr(whole, "::");
    long room = (long)most - 1; /* for a slash */
    long wanted = MAX(room - MIN(length_of(kernel), ENOUGH_KERNEL), own ? length_of(own) + 1 : 0);
    g_autofree char *test = shorten_test(whole, CLAMP(wanted, LEAST_TEST, room - LEAST_KERNEL));
    g_autofree char *brief = shorten_kernel(kernel, room - length_of(test));
    return g_strconcat(test, "/", brief, NULL);
}

char *name_fragment(const char *name) {
    g_autofree char *shown = text_printable(name);
    g_autofree char *query = g_uri_escape_string(shown, "/", FALSE);
    return g_strconcat("#case=", query, NULL);
}
