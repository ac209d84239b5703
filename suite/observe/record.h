/* What the processes of one side did with files. The observer appends to it, and the runner reads.
 * It is a file of entries: a letter, a text and a NUL. A path is the real one, without links. */
#ifndef OBSERVE_RECORD_H
#define OBSERVE_RECORD_H

#include "util/error.h"

#define RECORD_FILE "record"

enum use {
    USE_READ = 'r', /* opened, mapped or executed */
    USE_WRITTEN = 'w',
    USE_LISTED = 'd',
    USE_LOOKED_AT = 'l', /* by stat or the like, or as a link on the way */
    USE_ABSENT = 'a',
    USE_MARK = 'm',    /* what follows is on behalf of this text */
    USE_SERVER = 's',  /* it talked to a process that may not be observed */
    USE_REFUSED = 'n', /* a system call that it was not given */
    USE_BLIND = '!',   /* why the record is not whole */
};

/* Starts the record in a folder, for this process. */
void record_open(const char *folder);
/* Leaves out what it has had since the last mark. */
void record_add(enum use use, const char *text);

/* For an observed process: puts a mark into its own record. */
void record_mark(const char *text);
/* The text, if the path is how record_mark reaches the observer. */
const char *record_mark_in(const char *path);

typedef void record_reader(void *data, enum use use, const char *text);
/* Hands over the entries from `offset` on, and moves that past them. */
void record_read(const char *folder, size_t *offset, record_reader *take, void *data);

/* Empties it, while no observed process is at work. */
void record_clear(const char *folder, size_t *offset);

#endif
