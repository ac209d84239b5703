#include "util/error.h"

#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

void error_set(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    GQuark domain = g_quark_from_static_string("kernelgate");
    g_propagate_error(error, g_error_new_valist(domain, 0, format, arguments));
    va_end(arguments);
}

void progress_clear(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void print_line(const char *prefix, const char *format, va_list arguments, const char *end) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = text_printable(message);
    progress_clear();
    fprintf(stderr, "%s%s%s", prefix, printable, end);
}

void notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("kernelgate: ", format, arguments, "\n");
    va_end(arguments);
}

void progress(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments, isatty(STDERR_FILENO) ? "" : "\n");
    va_end(arguments);
}

void progress_detail(const char *format, ...) {
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line("\033[?7l", format, arguments, "\033[?7h"); /* a wrapped line cannot be replaced */
    va_end(arguments);
}
