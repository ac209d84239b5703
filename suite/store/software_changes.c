#include "store/software_changes.h"

#include "store/identity.h"
#include "util/text.h"

enum { MOST_NAMED = 8 };

/* One that only one side used tells of the code, and not of what is installed. */
static void list_installed(json_t *before, json_t *after, GPtrArray *lines) {
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(before, "packages"), name, value) {
        g_autofree char *what = g_strconcat("package ", name, NULL);
        identity_note_change(lines, what, json_string_value(value),
                             json_text(json_object_get(after, "packages"), name));
    }
    GArray *old = labels_from_json(json_object_get(before, "libraries"));
    GArray *new = labels_from_json(json_object_get(after, "libraries"));
    identity_list_library_changes(old, new, lines);
    array_release(old);
    array_release(new);
}

static void list_variables(json_t *before, json_t *after, GPtrArray *lines) {
    json_t *old = json_object_get(before, "variables"), *new = json_object_get(after, "variables");
    bool can_compare = json_equal(json_object_get(before, "key"), json_object_get(after, "key"));
    const char *name;
    json_t *digest;
    json_object_foreach (old, name, digest)
        if (can_compare && json_object_get(new, name) &&
            !json_equal(digest, json_object_get(new, name)))
            g_ptr_array_add(lines, g_strconcat("another value of ", name, NULL));
    json_object_foreach (new, name, digest)
        if (!json_object_get(old, name))
            g_ptr_array_add(lines, g_strconcat(name, " is now set", NULL));
    json_object_foreach (old, name, digest)
        if (!json_object_get(new, name))
            g_ptr_array_add(lines, g_strconcat(name, " is no longer set", NULL));
}

static void cut_short(GPtrArray *lines, size_t first, const char *what) {
    size_t count = lines->len - first;
    if (count <= MOST_NAMED + 1)
        return;
    g_ptr_array_set_size(lines, (int)(first + MOST_NAMED));
    g_ptr_array_add(lines, g_strdup_printf("%zu more %s", count - MOST_NAMED, what));
}

void software_list_changes(const struct case_result *before, const struct case_result *after,
                           GPtrArray *lines) {
    json_t *old = before->provenance.software, *new = after->provenance.software;
    if (!old || !new)
        return;
    size_t first = lines->len;
    list_installed(old, new, lines);
    cut_short(lines, first, "packages or libraries");
    first = lines->len;
    list_variables(old, new, lines);
    cut_short(lines, first, "variables");
}
