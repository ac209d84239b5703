#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "commands/options.h"

#define CASE_OPTIONS "device filter load set small timeout settings "
#define MEASURING_OPTIONS CASE_OPTIONS "exec trace preload bound rounds timings "
#define JUDGING_OPTIONS "filter threshold strict any-device target settings "

extern const struct command list_command;
extern const struct command check_command;
extern const struct command run_command;
extern const struct command compare_command;
extern const struct command regress_command;
extern const struct command baseline_command;
extern const struct command import_command;
extern const struct command init_command;
extern const struct command record_command;
extern const struct command trend_command;
extern const struct command merge_command;
extern const struct command report_command;
extern const struct command bisect_command;
extern const struct command doctor_command;

#endif
