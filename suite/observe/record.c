#include "observe/record.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* No file can be there. */
#define MARK_PREFIX "/dev/null/kernelgate-mark/"

static int record = -1;
static GHashTable *recorded;

/* An entry that is lost could pass a regression, so the observer and its processes end instead. */
G_GNUC_NORETURN static void give_up(void) {
    notice("cannot keep the record of the files that a round uses: %s", g_strerror(errno));
    _exit(EXIT_UNJUDGED);
}

void record_open(const char *folder) {
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if ((record = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)) < 0)
        give_up();
    record_add(USE_MARK, "");
}

void record_add(enum use use, const char *text) {
    char *entry = g_strdup_printf("%c%s", use, text);
    ssize_t size = (ssize_t)strlen(entry) + 1;
    errno = ENOSPC; /* for a write that is cut short */
    if (use == USE_MARK)
        g_hash_table_remove_all(recorded);
    if (g_hash_table_add(recorded, entry) && write(record, entry, size) != size)
        give_up();
}

void record_mark(const char *text) {
    g_autofree char *path = g_strconcat(MARK_PREFIX, text, NULL);
    open(path, O_RDONLY);
}

const char *record_mark_in(const char *path) {
    return g_str_has_prefix(path, MARK_PREFIX) ? path + strlen(MARK_PREFIX) : NULL;
}

void record_read(const char *folder, size_t *offset, record_reader *take, void *data) {
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    while (*offset < size) {
        const char *entry = g_mapped_file_get_contents(file) + *offset;
        const char *end = memchr(entry, '\0', size - *offset);
        if (!end)
            return;
        take(data, (enum use)entry[0], entry + 1);
        *offset += end - entry + 1;
    }
}

void record_clear(const char *folder, size_t *offset) {
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    if (truncate(path, 0) == 0)
        *offset = 0;
}
