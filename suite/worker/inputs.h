/* Users' input files: the runner's side of the kernelgate.h functions of the same names. */
#ifndef WORKER_INPUTS_H
#define WORKER_INPUTS_H

#include "worker/case_run.h"

enum { INPUT_LIMIT_MIB = 1024 };

const void *input_read_file(kg_run *run, const char *param, size_t *bytes);
const struct kg_image *input_read_image(kg_run *run, const char *param);
kg_text *input_open_text(kg_run *run, const char *param);
const char *input_next_line(kg_run *run, kg_text *text);
const char *input_next_word(kg_run *run, kg_text *text, bool cross_lines);
double input_parse_real(kg_run *run, kg_text *text, const char *word, const char *what);
int64_t input_parse_int(kg_run *run, kg_text *text, const char *word, const char *what, int64_t low,
                        int64_t high);
G_GNUC_NORETURN void input_reject_line(kg_run *run, kg_text *text, const char *format,
                                       va_list arguments);

#endif
