#include "store/work.h"

#include "util/text.h"

static const char *const kind_names[FIGURE_KINDS] = {"rate",  "cost",       "metric",  "bytes",
                                                     "flops", "fp64_flops", "special", "fetches"};

void work_put(GArray *figures, enum figure_kind kind, double amount, const char *unit) {
    struct figure figure = {kind, amount, g_intern_string(unit)};
    ARRAY_FOREACH (struct figure, known, figures)
        if (known->kind == kind && known->unit == figure.unit) {
            *known = figure;
            return;
        }
    g_array_append_val(figures, figure);
}

double work_amount(const GArray *figures, enum figure_kind kind) {
    ARRAY_FOREACH (struct figure, figure, figures)
        if (figure->kind == kind)
            return figure->amount;
    return 0;
}

GArray *work_from_json(const json_t *list) {
    GArray *figures = ARRAY_NEW(struct figure);
    size_t index;
    const json_t *entry;
    json_array_foreach (list, index, entry) {
        struct figure figure = {.amount = json_amount(entry, "amount"),
                                .unit = json_interned(entry, "unit")};
        for (; figure.kind < FIGURE_KINDS; figure.kind++)
            if (g_strcmp0(json_text(entry, "kind"), kind_names[figure.kind]) == 0)
                g_array_append_val(figures, figure);
    }
    return figures;
}

json_t *work_to_json(const GArray *figures) {
    json_t *list = json_array();
    ARRAY_FOREACH (struct figure, figure, figures)
        json_array_append_new(list, json_pack("{s:s, s:f, s:o}", "kind", kind_names[figure->kind],
                                              "amount", figure->amount, "unit",
                                              text_to_json(figure->unit)));
    return list;
}
