#ifndef OBSERVE_LISTING_H
#define OBSERVE_LISTING_H

#include "observe/tracee.h"
#include "observe/view.h"

/* Answers a thread's getdents, if the view shows another folder than the real one. */
void listing_answer(struct view *view, struct tracee *tracee);

#endif
