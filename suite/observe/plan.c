#include "observe/plan.h"

#include "util/files.h"

#include <stdlib.h>

#define PLAN_FILE "plan"

static struct plan *new_empty(void) {
    struct plan *plan = g_new(struct plan, 1);
    for (int item = 0; item < PLAN_ITEMS; item++)
        plan->items[item] = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

static void add_with_target(struct plan *plan, enum plan_item item, const char *path) {
    g_autofree char *real = realpath(path, NULL);
    if (real)
        plan_add(plan, item, path);
    if (real && !g_str_equal(real, path))
        plan_add(plan, item, real);
}

struct plan *plan_new(const char *checkout) {
    static const char *const systems[] = {"/dev", "/proc", "/sys"};
    static const char *const ours[] = {"backend-cuda.so", "tracer.so", "scripts", "include"};
    struct plan *plan = new_empty();
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        plan_add(plan, PLAN_KEPT, systems[i]);
    g_ptr_array_add(plan->items[PLAN_KEPT], g_file_read_link("/proc/self/exe", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++) {
        g_autofree char *path = file_in_home(ours[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            plan_add(plan, PLAN_KEPT, path);
    }
    plan_add(plan, PLAN_CHECKOUT, checkout);
    add_with_target(plan, PLAN_TEMPORARY, "/tmp");
    add_with_target(plan, PLAN_TEMPORARY, g_get_tmp_dir());
    return plan;
}

struct plan *plan_copy(const struct plan *plan) {
    struct plan *copy = new_empty();
    for (int item = 0; item < PLAN_ITEMS; item++)
        for (size_t i = 0; i < plan->items[item]->len; i++)
            plan_add(copy, item, plan->items[item]->pdata[i]);
    return copy;
}

void plan_free(struct plan *plan) {
    for (int item = 0; plan && item < PLAN_ITEMS; item++)
        g_ptr_array_unref(plan->items[item]);
    g_free(plan);
}

void plan_add(struct plan *plan, enum plan_item item, const char *text) {
    g_ptr_array_add(plan->items[item], g_strdup(text));
}

const char *plan_get(const struct plan *plan, enum plan_item item) {
    return plan->items[item]->len ? plan->items[item]->pdata[0] : NULL;
}

/* Each text has its item's letter before it, and a NUL after it. */
bool plan_save(const struct plan *plan, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, PLAN_FILE, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int item = 0; item < PLAN_ITEMS; item++)
        for (size_t i = 0; i < plan->items[item]->len; i++) {
            g_string_append_printf(text, "%c%s", 'a' + item, (char *)plan->items[item]->pdata[i]);
            g_string_append_c(text, '\0');
        }
    return file_write(path, text->str, text->len, error);
}

struct plan *plan_load(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, PLAN_FILE, NULL), *text = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    struct plan *plan = new_empty();
    for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1)
        if (*entry >= 'a' && *entry < 'a' + PLAN_ITEMS)
            plan_add(plan, (enum plan_item)(*entry - 'a'), entry + 1);
    return plan;
}
