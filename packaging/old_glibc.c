/* The one function that Debian 12's static libraries call and glibc 2.28 lacks. */
#include <errno.h>

/* GLib then closes the descriptors one by one, as it does on an old kernel. */
int close_range(unsigned first, unsigned last, int flags) {
    (void)first, (void)last, (void)flags;
    errno = ENOSYS;
    return -1;
}
