/* A thread that is stopped at a system call: its registers and its memory. */
#ifndef OBSERVE_TRACEE_H
#define OBSERVE_TRACEE_H

#include "util/error.h"

#include <limits.h>
#include <stdint.h>
#include <sys/user.h>

enum { TRACEE_PATHS = 2 }; /* as many as a call has */

struct tracee {
    pid_t id;
    int memory;       /* a descriptor, or -1 until it is needed */
    uint64_t scratch; /* room for paths in its memory, or 0 until it is needed */
    struct user_regs_struct entered, registers;
    /* What is left to do when the call returns. */
    enum { AFTER_NOTHING, AFTER_RESTORE, AFTER_ANSWER, AFTER_MAPPING } after;
    long answer;
    bool asks_git; /* it is git, and tells only of names and history */
};

struct tracee *tracee_new(pid_t id);
void tracee_free(void *tracee);

/* False if the thread has been killed. */
bool tracee_enter(struct tracee *tracee);
void tracee_leave(struct tracee *tracee);

long tracee_call(const struct tracee *tracee);
uint64_t tracee_argument(struct tracee *tracee, int index);

/* Returns how many bytes there were. */
size_t tracee_read(struct tracee *tracee, uint64_t address, void *bytes, size_t size);
bool tracee_write(struct tracee *tracee, uint64_t address, const void *bytes, size_t size);
/* Null for a bad address, which the call will refuse too. */
char *tracee_read_path(struct tracee *tracee, uint64_t address);
/* Where a descriptor leads, or the working directory for AT_FDCWD. */
char *tracee_folder(const struct tracee *tracee, int descriptor);

/* The ways to change the call. The thread finds its registers and its memory as it left them. */

/* Has the thread map its scratch, and then make the call anew. */
void tracee_map_scratch(struct tracee *tracee);
void tracee_replace_path(struct tracee *tracee, int index, int slot, const char *path);
/* The call is not made, and returns this. */
void tracee_answer(struct tracee *tracee, long result);
/* The same, but the descriptor in its first argument is moved to `position`. */
void tracee_answer_and_seek(struct tracee *tracee, long result, uint64_t position);

#endif
