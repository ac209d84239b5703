#include "trace/facts.h"

#include "util/text.h"

static void add_numbers(GChecksum *hash, const void *numbers, size_t bytes) {
    g_checksum_update(hash, numbers, (gssize)bytes);
}

static void add_usage(GChecksum *hash, const struct layout *layout, const struct usage *usage) {
    text_add_to_digest(hash, layout_code_of(layout, usage));
    for (size_t i = 0; i < usage->shapes->len; i++) {
        const struct shaped *shaped = usage->shapes->pdata[i];
        add_numbers(hash, &shaped->shape.numbers[SHAPE_GRID],
                    (SHAPE_NUMBERS - SHAPE_GRID) * sizeof *shaped->shape.numbers);
        add_numbers(hash, &shaped->tally.launches, sizeof shaped->tally.launches);
    }
}

/* Allocations are left out: under a caching allocator they depend on the tests before. */
static char *digest_work(const struct layout *layout, const struct extent *extent) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GList) symbols =
        g_list_sort(g_hash_table_get_keys(extent->usages), (GCompareFunc)strcmp);
    const double counts[] = {extent->waits, extent->copied_bytes, extent->peak_bytes};
    add_numbers(hash, counts, sizeof counts);
    for (const GList *symbol = symbols; symbol; symbol = symbol->next) {
        text_add_to_digest(hash, symbol->data);
        add_usage(hash, layout, g_hash_table_lookup(extent->usages, symbol->data));
    }
    return text_short_digest(hash);
}

json_t *facts_of_tests(const struct suite *suite, const struct layout *layout,
                       const struct recording *recording) {
    json_t *facts = json_object(), *code;
    const char *test;
    json_object_foreach (suite->code, test, code) {
        const char *scope = json_text(json_object_get(suite->outcomes, test), "scope");
        const struct extent *extent = scope ? g_hash_table_lookup(recording->extents, scope) : NULL;
        g_autofree char *work = extent ? digest_work(layout, extent) : NULL;
        if (work)
            json_object_set_new(facts, test, json_pack("{s:O, s:s}", "code", code, "work", work));
    }
    return facts;
}
