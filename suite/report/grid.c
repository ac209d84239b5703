#include "report/grid.h"

#include "util/text.h"

#include <unistd.h>

struct cell {
    char *text;
    enum colour colour;
};

struct grid {
    char **titles;
    size_t columns;
    GArray *cells; /* the titles are the first row */
};

struct grid *grid_new(const char *titles) {
    struct grid *grid = g_new(struct grid, 1);
    grid->titles = g_strsplit(titles, "|", -1);
    grid->columns = g_strv_length(grid->titles);
    grid->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    for (char **title = grid->titles; *title; title++)
        grid_add(grid, *title + (**title == '>'), COLOUR_NONE);
    return grid;
}

void grid_add(struct grid *grid, const char *text, enum colour colour) {
    struct cell cell = {text_printable(text ? text : ""), colour};
    g_array_append_val(grid->cells, cell);
}

void grid_take(struct grid *grid, char *text) {
    grid_add(grid, text, COLOUR_NONE);
    g_free(text);
}

static struct cell *cell_at(const struct grid *grid, size_t index) {
    return &g_array_index(grid->cells, struct cell, index);
}

static size_t column_width(const struct grid *grid, size_t column) {
    size_t width = 0;
    for (size_t i = grid->columns + column; i < grid->cells->len; i += grid->columns)
        width = MAX(width, text_width(cell_at(grid, i)->text));
    return width ? MAX(width, text_width(cell_at(grid, column)->text)) : 0;
}

static void append_cell(GString *output, const struct cell *cell, size_t width, bool right) {
    const char *no_colour = g_getenv("NO_COLOR");
    int padding = (int)(width - text_width(cell->text));
    g_string_append_printf(output, "%*s", right ? padding : 0, "");
    if (cell->colour && isatty(STDOUT_FILENO) && !(no_colour && *no_colour))
        g_string_append_printf(output, "\033[%dm%s\033[0m", cell->colour, cell->text);
    else
        g_string_append(output, cell->text);
    g_string_append_printf(output, "%*s", 2 + (right ? 0 : padding), "");
}

static void end_row(GString *output) {
    while (output->len && output->str[output->len - 1] == ' ')
        g_string_truncate(output, output->len - 1);
    g_string_append_c(output, '\n');
}

void grid_finish(struct grid *grid, GString *output) {
    g_assert(grid->columns > 0);
    size_t *widths = g_new0(size_t, grid->columns);
    for (size_t column = 0; column < grid->columns; column++)
        widths[column] = column_width(grid, column);
    for (size_t i = 0; i < grid->cells->len; i++) {
        size_t column = i % grid->columns;
        if (widths[column])
            append_cell(output, cell_at(grid, i), widths[column], *grid->titles[column] == '>');
        if (column + 1 == grid->columns && grid->cells->len > grid->columns)
            end_row(output);
        g_free(cell_at(grid, i)->text);
    }
    g_free(widths);
    g_array_unref(grid->cells);
    g_strfreev(grid->titles);
    g_free(grid);
}

void append_line(GString *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(line);
    g_string_append_printf(output, "%s\n", printable);
}
