#include "util/advice.h"

#include "util/files.h"

enum { MAKEFILE_LIMIT_MIB = 1 };

static const struct {
    const char *target, *command, *by_make, *direct;
} advices[ADVICES] = {
    {"baseline", "baseline", "`make baseline`", "`kernelgate baseline`"},
    {"regress", "regress", "`make regress`", "`kernelgate regress`"},
    {"regress", "regress.*BASE", "`make regress BASE=REV`", "`kernelgate regress --base REV`"},
    {"record", "record", "`make record`", "`kernelgate record build/report/results.json`"},
    {"trend", "trend", "`make trend`", "`kernelgate trend`"},
    {"plots", "report", "`make plots`", "`kernelgate report`"},
};

/* Read, and not asked of make, which would run the file's shell commands. */
static bool has_target(enum advice advice) {
    g_autofree char *makefile = file_read_text("Makefile", MAKEFILE_LIMIT_MIB, NULL);
    g_autofree char *rule = g_strdup_printf("^%s *:.*\n(\t.*\n)*?\t.*(kernelgate|GATE\\)) %s",
                                            advices[advice].target, advices[advice].command);
    return makefile && g_regex_match_simple(rule, makefile, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

const char *advise(enum advice advice) {
    static const char *chosen[ADVICES];
    if (!chosen[advice])
        chosen[advice] = has_target(advice) ? advices[advice].by_make : advices[advice].direct;
    return chosen[advice];
}
