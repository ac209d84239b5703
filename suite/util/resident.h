/* A child that stays, to answer each request on PROCESS_REQUEST_FD with a line on PROCESS_REPLY_FD.
 */
#ifndef UTIL_RESIDENT_H
#define UTIL_RESIDENT_H

#include "util/process.h"

struct resident;

struct resident *resident_start(const char *const *argv, struct place place, GError **error);

GPid resident_process(const struct resident *resident);
void resident_tell(const struct resident *resident, const char *request);
/* Whether it has something to say, or has ended. */
bool resident_stirs_within(const struct resident *resident, double timeout_s);

/* The next line, which the caller frees. Null if the child has ended, or is silent for too long. */
char *resident_ask(struct resident *resident, const char *request, double timeout_s);
bool resident_was_silent(const struct resident *resident);

/* Frees it, and returns as process_finish does. One that was silent gets no more time. Takes null.
 */
char *resident_finish(struct resident *resident, double timeout_s);

#endif
