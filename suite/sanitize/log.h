/* Reads what compute-sanitizer wrote, in the forms of CUDA 12.0 and later. */
#ifndef SANITIZE_LOG_H
#define SANITIZE_LOG_H

#include <glib.h>
#include <stdbool.h>

enum sanitizer_tool { TOOL_MEMCHECK, TOOL_RACECHECK, TOOLS };
extern const char *const sanitizer_tool_names[TOOLS];

/* One faulty access, or one pair that races, however many threads had it. Or a wrong output. */
struct defect {
    char *text;     /* for people */
    char *identity; /* the kind and the functions: what stays when lines shift */
    char *lines;    /* each "file.cu:12\n", innermost first; none if the code has no line table */
    char *kind;     /* a few words, for a note on such a line */
    char *function; /* the outermost that is named, which for a faulty access is the kernel */
};

/* It is clean only if it has neither defects nor a doubt. */
struct sanitizer_log {
    GArray *defects;     /* struct defect, each once */
    char *doubt;         /* why there may be others, or null */
    bool program_failed; /* by its exit status */
};

struct sanitizer_log sanitizer_log_new(void);
/* Adds a copy, unless the log has one of that text. */
void sanitizer_log_add(struct sanitizer_log *log, const struct defect *defect);

/* Any text will do: what is not understood becomes the doubt. */
struct sanitizer_log sanitizer_log_parse(const char *text);
void sanitizer_log_clear(struct sanitizer_log *log);

static inline const struct defect *sanitizer_log_defect(const struct sanitizer_log *log,
                                                        size_t index) {
    return &g_array_index(log->defects, struct defect, index);
}

#endif
