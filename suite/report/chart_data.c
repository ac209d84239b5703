#include "report/chart_data.h"

#include "report/escape.h"
#include "report/names.h"
#include "util/text.h"

#include <math.h>

struct data_table {
    const char *counter;
    char **names;
    GString **arrays;
    size_t columns, cells;
};

static void append_text(GString *data, const char *text, size_t longest) {
    g_autofree char *shown = escape_shortened(text ? text : "", longest);
    escape_gnuplot(data, shown);
}

/* Always with a point, because gnuplot divides whole numbers as C does. */
static void append_number(GString *data, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(data,
                    isfinite(value) ? g_ascii_formatd(text, sizeof text, "%#.7g", value) : "NaN");
}

void data_text(GString *data, const char *name, const char *text) {
    g_string_append_printf(data, "%s = ", name);
    append_text(data, text, LONGEST_TITLE);
    g_string_append_c(data, '\n');
}

void data_number(GString *data, const char *name, double value) {
    g_string_append_printf(data, "%s = ", name);
    append_number(data, value);
    g_string_append_c(data, '\n');
}

double data_unit(GString *data, enum measure measure, double typical) {
    double size;
    data_text(data, "unit", measure_unit_for(measure, typical, &size));
    data_number(data, "is_whole", size == 1 && !measure_is_time(measure));
    return size;
}

static void add_title(GString *data, const char *variable, const char *name, const char *suffix,
                      size_t longest) {
    g_autofree char *brief = name_shortened(name, longest - strlen(suffix));
    g_autofree char *title = g_strconcat(brief, suffix, NULL);
    data_text(data, variable, title);
}

void data_title(GString *data, const char *name, enum measure measure) {
    g_autofree char *suffix = g_strdup_printf(" (%s)", measure_kinds[measure].name);
    add_title(data, "name", name, measure == MEASURE_TIME ? "" : suffix, LONGEST_TITLE);
    add_title(data, "brief_name", name, measure == MEASURE_TIME ? "" : suffix, BRIEF_TITLE);
}

struct data_table *data_table_new(const char *counter, const char *arrays) {
    struct data_table *table = g_new0(struct data_table, 1);
    table->counter = counter;
    table->names = g_strsplit(arrays, " ", -1);
    table->columns = g_strv_length(table->names);
    table->arrays = g_new(GString *, table->columns);
    for (size_t i = 0; i < table->columns; i++)
        table->arrays[i] = g_string_new(NULL);
    return table;
}

/* One value a line: gnuplot 6.0.5 misreads a line of over 1,024 bytes. */
static GString *next_cell(struct data_table *table) {
    GString *array = table->arrays[table->cells++ % table->columns];
    return g_string_append(array, array->len ? ", \\\n" : "");
}

void data_add_number(struct data_table *table, double value) {
    append_number(next_cell(table), value);
}

void data_add_integer(struct data_table *table, size_t value) {
    g_string_append_printf(next_cell(table), "%zu", value);
}

void data_add_text(struct data_table *table, const char *text, size_t longest) {
    append_text(next_cell(table), text, longest);
}

void data_take_text(struct data_table *table, char *text, size_t longest) {
    data_add_text(table, text, longest);
    g_free(text);
}

void data_add_name(struct data_table *table, const char *name) {
    g_autofree char *shown = name_shortened(name, LONGEST_LABEL);
    data_add_text(table, shown, LONGEST_LABEL);
    data_add_integer(table, text_width(shown));
}

void data_table_finish(struct data_table *table, GString *data) {
    size_t rows = table->cells / table->columns;
    g_string_append_printf(data, "%s = %zu\n", table->counter, rows);
    for (size_t i = 0; i < table->columns; i++) {
        if (rows) /* gnuplot has no empty arrays */
            g_string_append_printf(data, "array %s[%zu] = [%s]\n", table->names[i], rows,
                                   table->arrays[i]->str);
        g_string_free(table->arrays[i], TRUE);
    }
    g_strfreev(table->names);
    g_free(table->arrays);
    g_free(table);
}
