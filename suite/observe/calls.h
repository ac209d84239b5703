/* The system calls that take a path, and the filter that stops a process at them. */
#ifndef OBSERVE_CALLS_H
#define OBSERVE_CALLS_H

#include "util/error.h"

enum action {
    /* These tell what a process uses. */
    ACT_OPEN,
    ACT_OPEN_HOW, /* its flags are the first word of a struct */
    ACT_EXECUTE,
    ACT_CONNECT,
    ACT_ESCAPE, /* after it, files may be used unseen */
    ACT_REFUSE, /* the same, but programs do without it, as they must in a default container */
    /* These are needed too, to show it other files than the real ones. */
    ACT_LOOK,
    ACT_LIST,
    ACT_CREATE,
    ACT_REWRITE,
    ACT_MODIFY,
    ACT_UNLINK,
    ACT_REMOVE_FOLDER,
    ACT_RENAME,
    ACT_LINK,
};

/* Arguments count from 1, so that 0 is none. */
struct call {
    const char *name;
    long number;
    enum action action;
    bool follows; /* a link at the end of the path, unless its flags say otherwise */
    struct call_path {
        int folder, path;
    } from, to;
    int flags;
};

/* Null for a call of another instruction set. */
const struct call *call_at(unsigned long filter_message);

/* For this process and all that it starts. Without `all`, only those that tell what it uses. */
bool calls_stop_at(bool all);

#endif
