/* A report folder's comparison, read back as it was judged, so that it can be drawn again. */
#ifndef REPORT_RESTORE_H
#define REPORT_RESTORE_H

#include "judge/comparison.h"

struct restored {
    struct results *base, *candidate;
    struct comparison *comparison; /* null if the folder holds no judged run */
};

bool restored_load(struct restored *restored, const char *folder, GError **error);
void restored_clear(struct restored *restored);

#endif
