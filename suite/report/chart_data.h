/* What each chart shows, as gnuplot variables and arrays. Each script in plots/ lists its own. */
#ifndef REPORT_CHART_DATA_H
#define REPORT_CHART_DATA_H

#include "report/contents.h"

/* Appends a chart's data and returns null, or returns why there is nothing to draw. Only the
 * charts of one case have a row. */
typedef const char *chart_writer(GString *data, const struct contents *contents,
                                 const struct row *row);
chart_writer changes_data, speedups_data, limits_data, rounds_data, trend_data, overview_data,
    timeline_data;

/* What the writers share. */

enum { LONGEST_TITLE = 70, BRIEF_TITLE = 40, LONGEST_LABEL = 48 };

void data_text(GString *data, const char *name, const char *text);
void data_number(GString *data, const char *name, double value);

/* Sets `name` and `brief_name`, with the measure's after the case's unless it is `time`. */
void data_title(GString *data, const char *name, enum measure measure);

/* Sets `unit` to one that suits this value, and `is_whole` if it has no fractions. Returns its
 * size. */
double data_unit(GString *data, enum measure measure, double typical);

/* Arrays of one length, filled row by row. `arrays` are their names, separated by spaces, and
 * `counter` is set to their length. A NaN is a value that is not known. */
struct data_table *data_table_new(const char *counter, const char *arrays);
void data_add_number(struct data_table *table, double value);
void data_add_integer(struct data_table *table, size_t value);
void data_add_text(struct data_table *table, const char *text, size_t longest);
void data_take_text(struct data_table *table, char *text, size_t longest);
/* Two cells: a name, shortened, and its width in letters. */
void data_add_name(struct data_table *table, const char *name);
/* Frees the table. */
void data_table_finish(struct data_table *table, GString *data);

#endif
