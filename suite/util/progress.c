#include "util/progress.h"

#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

/* The gaps between a log's lines double, so that an hour's run does not flood it. */
#define FIRST_GAP_S 2.0
#define LONGEST_GAP_S 30.0
#define LEAST_EVIDENCE_S 0.2

struct stretch {
    double seconds;
    size_t steps;
};

static GMutex lock;
/* The pace is that of this stretch and the last, since a first round is unlike the others. */
static struct stage {
    struct stretch last, current;
    double start_s; /* of the current stretch */
    size_t steps_left;
} stage;
static double last_line_s, gap_s = FIRST_GAP_S;

static double now_s(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

void progress_clear(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void show(const char *format, va_list arguments, const char *ending) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = text_printable(message);
    progress_clear();
    if (isatty(STDERR_FILENO)) /* a wrapped line could not be replaced */
        fprintf(stderr, "\033[?7l%s%s\033[?7h", printable, ending);
    else
        fprintf(stderr, "%s%s\n", printable, ending);
    last_line_s = now_s();
}

void progress(const char *format, ...) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    va_list arguments;
    va_start(arguments, format);
    show(format, arguments, "");
    va_end(arguments);
    stage = (struct stage){0};
}

static char *forecast(void) {
    double seconds = stage.last.seconds + stage.current.seconds;
    if (seconds < LEAST_EVIDENCE_S || !stage.steps_left)
        return g_strdup("");
    double left_s =
        seconds / (double)(stage.last.steps + stage.current.steps) * (double)stage.steps_left;
    return left_s < 100 ? g_strdup_printf("; about %.0f s left in this stage", MAX(1, left_s))
                        : g_strdup_printf("; about %.0f min left in this stage", left_s / 60);
}

void progress_detail(const char *format, ...) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!isatty(STDERR_FILENO)) {
        if (last_line_s == 0) /* a command that announces no stage */
            last_line_s = now_s();
        if (now_s() < last_line_s + gap_s)
            return;
        gap_s = MIN(2 * gap_s, LONGEST_GAP_S);
    }
    g_autofree char *ending = forecast();
    va_list arguments;
    va_start(arguments, format);
    show(format, arguments, ending);
    va_end(arguments);
}

void progress_expect(size_t steps) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stage = (struct stage){.last = stage.current, .start_s = now_s(), .steps_left = steps};
}

void progress_step(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!stage.steps_left)
        return;
    stage.steps_left--;
    stage.current = (struct stretch){now_s() - stage.start_s, stage.current.steps + 1};
}

void progress_leave_out(gint64 start_us) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    stage.start_s += now_s() - (double)start_us / G_USEC_PER_SEC;
}
