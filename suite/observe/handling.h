#ifndef OBSERVE_HANDLING_H
#define OBSERVE_HANDLING_H

#include "observe/calls.h"
#include "observe/tracee.h"
#include "observe/view.h"

/* Records what the call uses, and sends it where the view says. */
void handle_call(struct view *view, struct tracee *tracee, const struct call *call);

/* The kernel opens a script's interpreter by itself. */
void handle_new_program(struct view *view, struct tracee *tracee);

#endif
