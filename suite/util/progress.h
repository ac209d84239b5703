/* Where a run is, on stderr. A terminal shows one line that is replaced; a log gets whole lines. */
#ifndef UTIL_PROGRESS_H
#define UTIL_PROGRESS_H

#include <glib.h>

/* Announces a stage, and forgets the last one's steps. */
G_GNUC_PRINTF(1, 2) void progress(const char *format, ...);
/* A place within the stage, with the time that its steps will still take. A log gets one now and
 * then. Any thread may call it. */
G_GNUC_PRINTF(1, 2) void progress_detail(const char *format, ...);
void progress_clear(void);

/* The stage has this many steps still to come, as far as is known. Call it before each round. */
void progress_expect(size_t steps);
void progress_step(void);
/* Keeps the time since this reading of g_get_monotonic_time out of the steps' pace. */
void progress_leave_out(gint64 start_us);

#endif
