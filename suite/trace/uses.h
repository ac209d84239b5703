/* Where each kernel of a program is launched, however small it is, for a tool to find it again. */
#ifndef TRACE_USES_H
#define TRACE_USES_H

#include "trace/cases.h"
#include "trace/rounds.h"

enum { SHAPES_A_USE = 3 };

/* One kernel's launches within one test, or in a program that has none. Texts are interned. */
struct kernel_use {
    const char *within; /* the case of that test, or the total */
    bool is_in_test;
    const char *name, *symbol;
    const char *code; /* a digest of its machine code; may be null */
    bool is_stored;   /* a baseline of these cases has that digest */
    double test_s;    /* the host's least time for the whole test; 0 in a program */
    double launches, ns;
    guint32 shapes; /* a digest */
    /* The quickest shapes. Those that it lacks are zero. */
    struct shape_use {
        double launch_ns;
        double earlier; /* launches before its first; 0 if several processes count their own */
    } smallest[SHAPES_A_USE];
};

/* Appends to the layout's `uses` those that the `kernels` setting allows. `test` may be null. */
void uses_add(struct layout *layout, const struct origin *origin, const struct test *test);
/* For a later round, which no longer waits for a JIT compiler. */
void uses_note_time(const struct layout *layout, const struct test *test);

#endif
