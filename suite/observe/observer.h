/* Runs a command, and sees every path that it or any process below it gives to the kernel. Nothing
 * is loaded into them, so static programs, the loader and a cleared environment are no different.
 * A seccomp filter stops them at those calls alone, and ptrace needs no rights over one's children.
 *
 * process_start does this for any place whose environment has OBSERVER_VARIABLE. */
#ifndef OBSERVE_OBSERVER_H
#define OBSERVE_OBSERVER_H

/* Ends as the command ends. */
int observer_main(char **command);

#endif
