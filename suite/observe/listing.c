#include "observe/listing.h"

#include "observe/record.h"

#include <dirent.h>
#include <errno.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The descriptor's own position says how far the reader is. It is a hash of the last name, so that
 * removing entries on the way skips none. */
static gint64 position_of(const char *name) {
    return 1 + g_str_hash(name) % (G_MAXINT32 - 1);
}

static int by_position(const void *left, const void *right) {
    return (position_of(left) > position_of(right)) - (position_of(left) < position_of(right));
}

/* Negative if it cannot be told. */
static gint64 read_position(struct tracee *tracee) {
    g_autofree char *text = NULL, *path = g_strdup_printf("/proc/%d/fdinfo/%d", tracee->id,
                                                          (int)tracee_argument(tracee, 0));
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "pos:") : NULL;
    return line ? g_ascii_strtoll(line + strlen("pos:"), NULL, 10) : -1;
}

/* The older call has the type after the name, and the newer one before it. */
static void append_entry(GByteArray *entries, const char *name, int type, bool is_older) {
    enum { ALIGNMENT = 8 };
    size_t start = offsetof(struct dirent64, d_name);
    size_t size = (start + strlen(name) + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    struct dirent64 entry = {position_of(name), position_of(name), size, .d_type = type};
    g_strlcpy((char *)&entry + start - is_older, name, sizeof entry.d_name);
    if (is_older)
        ((char *)&entry)[size - 1] = (char)type;
    g_byte_array_append(entries, (guint8 *)&entry, size);
}

static void answer_from(struct tracee *tracee, GHashTable *names, gint64 position) {
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), by_position);
    g_autoptr(GByteArray) entries = g_byte_array_new();
    size_t size = 0, room = (unsigned)tracee_argument(tracee, 2);
    gint64 reached = position;
    for (const GList *item = sorted; item && entries->len <= room; item = item->next) {
        if (position_of(item->data) <= position)
            continue;
        append_entry(entries, item->data, GPOINTER_TO_INT(g_hash_table_lookup(names, item->data)),
                     tracee_call(tracee) != SYS_getdents64);
        if (entries->len <= room && (!item->next || by_position(item->data, item->next->data))) {
            size = entries->len;
            reached = position_of(item->data);
        }
    }
    if (entries->len && !size)
        tracee_answer(tracee, -EINVAL);
    else if (!tracee_write(tracee, tracee_argument(tracee, 1), entries->data, size))
        tracee_answer(tracee, -EFAULT);
    else
        tracee_answer_and_seek(tracee, (long)size, reached);
}

void listing_answer(struct view *view, struct tracee *tracee) {
    g_autofree char *path = tracee_folder(tracee, (int)tracee_argument(tracee, 0));
    if (!path)
        return;
    g_auto(Spot) folder = view_find(view, path, false);
    if (!S_ISDIR(folder.mode) || !view_is_merged(view, &folder))
        return;
    g_autoptr(GHashTable) names = view_list(view, &folder);
    g_hash_table_insert(names, g_strdup("."), GINT_TO_POINTER(DT_DIR));
    g_hash_table_insert(names, g_strdup(".."), GINT_TO_POINTER(DT_DIR));
    gint64 position = read_position(tracee);
    if (position < 0)
        record_add(USE_BLIND, "/proc here does not tell how far a folder has been read");
    else
        answer_from(tracee, names, position);
}
