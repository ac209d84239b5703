/* Commands for a message to recommend. */
#ifndef UTIL_ADVICE_H
#define UTIL_ADVICE_H

enum advice {
    ADVICE_BASELINE,
    ADVICE_REGRESS,
    ADVICE_PAIR,
    ADVICE_RECORD,
    ADVICE_TREND,
    ADVICE_PLOTS,
    ADVICES
};

/* "`make baseline`" if the working directory's Makefile has that target, and has it run kernelgate.
 * Otherwise "`kernelgate baseline`". */
const char *advise(enum advice advice);

#endif
