/* What tells a traced command's tests apart (docs/reference.md). */
#ifndef SOURCE_ADAPTER_H
#define SOURCE_ADAPTER_H

#include "util/error.h"

enum adapter { ADAPTER_NONE, ADAPTER_PYTEST, ADAPTER_TOX, ADAPTER_CTEST, ADAPTER_GTEST };

/* `words` start with the command's program, which runs in `folder`, or for null here. */
enum adapter adapter_for(char **words, const char *folder);

/* The script that runs the command's tests, or null if the command does. The caller frees it. */
char *adapter_script(enum adapter adapter);

#endif
