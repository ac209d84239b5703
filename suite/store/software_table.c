#include "store/software_table.h"

#include "util/error.h"

#define KEY "software"

static void visit(json_t *cases, void (*change)(json_t *provenance, json_t *table), json_t *table) {
    size_t index;
    json_t *entry;
    json_array_foreach (cases, index, entry) {
        json_t *const versions[] = {entry, json_object_get(entry, "pair"),
                                    json_object_get(entry, "harnessed")};
        for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
            if (json_object_get(json_object_get(versions[i], "provenance"), KEY))
                change(json_object_get(versions[i], "provenance"), table);
    }
}

static void put_number(json_t *provenance, json_t *table) {
    json_t *software = json_object_get(provenance, KEY);
    size_t number = 0;
    while (number < json_array_size(table) && !json_equal(json_array_get(table, number), software))
        number++;
    if (number == json_array_size(table))
        json_array_append(table, software);
    json_object_set_new(provenance, KEY, json_integer((json_int_t)number));
}

static void put_set(json_t *provenance, json_t *table) {
    const json_t *number = json_object_get(provenance, KEY);
    if (json_is_integer(number))
        json_object_set(provenance, KEY, json_array_get(table, json_integer_value(number)));
}

void software_table_make(json_t *document, json_t *cases) {
    g_autoptr(json_t) table = json_array();
    visit(cases, put_number, table);
    if (json_array_size(table))
        json_object_set(document, KEY, table);
}

void software_table_undo(json_t *document) {
    visit(json_object_get(document, "cases"), put_set, json_object_get(document, KEY));
    json_object_del(document, KEY);
}
