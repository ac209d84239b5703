#include "trace/shapes.h"

enum { MOST_KEPT = 64, MOST_NAMED = 16, DIMENSIONS = 3 };

struct usage *usage_new(void) {
    struct usage usage = {.shapes = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&usage, sizeof usage);
}

void usage_free(void *usage) {
    g_ptr_array_unref(((struct usage *)usage)->shapes);
    g_free(usage);
}

static struct shaped *shaped_at(const struct usage *usage, size_t index) {
    return usage->shapes->pdata[index];
}

/* The greatest power of two within its blocks, or a copy's bytes. */
static guint64 octave_of(const struct shaped *shaped) {
    const guint64 *numbers = shaped->shape.numbers, *grid = &numbers[SHAPE_GRID];
    guint64 size = grid[0] * grid[1] * grid[2] + numbers[SHAPE_COPIED_BYTES];
    return (guint64)1 << (g_bit_storage(size) - 1);
}

static bool are_alike(const struct shaped *one, const struct shaped *other) {
    if (one->is_octave || other->is_octave)
        return one->is_octave && other->is_octave && octave_of(one) == octave_of(other);
    return memcmp(&one->shape.numbers[SHAPE_GRID], &other->shape.numbers[SHAPE_GRID],
                  (SHAPE_IN_GRAPH - SHAPE_GRID) * sizeof(guint64)) == 0;
}

static struct shaped *find(const struct usage *usage, const struct shaped *like) {
    for (size_t i = 0; i < usage->shapes->len; i++)
        if (are_alike(shaped_at(usage, i), like))
            return shaped_at(usage, i);
    return NULL;
}

struct shaped *usage_shaped(struct usage *usage, const struct shape *shape) {
    struct shaped fresh = {.shape = *shape, .earlier = usage->tally.launches},
                  *found = find(usage, &fresh);
    fresh.is_octave = !found && usage->shapes->len >= MOST_KEPT;
    found = fresh.is_octave ? find(usage, &fresh) : found;
    if (!found)
        g_ptr_array_add(usage->shapes, found = g_memdup2(&fresh, sizeof fresh));
    return found;
}

static void append_dimensions(GString *label, const char *key, const guint64 *sizes) {
    int count = DIMENSIONS;
    while (count > 1 && sizes[count - 1] == 1)
        count--;
    for (int i = 0; i < count; i++)
        g_string_append_printf(label, "%s%" G_GUINT64_FORMAT, i ? "x" : key, sizes[i]);
}

static void add_to_size(GArray *sizes, const struct shaped *shaped, bool by_octave) {
    g_autoptr(GString) label = g_string_new(NULL);
    size_t index = 0;
    if (by_octave) {
        g_string_printf(label, "grid=%" G_GUINT64_FORMAT "..%" G_GUINT64_FORMAT, octave_of(shaped),
                        2 * octave_of(shaped) - 1);
    } else {
        append_dimensions(label, "grid=", &shaped->shape.numbers[SHAPE_GRID]);
        append_dimensions(label, ",block=", &shaped->shape.numbers[SHAPE_BLOCK]);
    }
    while (index < sizes->len &&
           !g_str_equal(g_array_index(sizes, struct size, index).label, label->str))
        index++;
    g_array_set_size(sizes, MAX(sizes->len, index + 1));
    struct size *size = &g_array_index(sizes, struct size, index);
    g_strlcpy(size->label, label->str, sizeof size->label);
    size->is_octave = by_octave;
    tally_add(&size->tally, &shaped->tally);
}

static int smallest_first(const void *left, const void *right) {
    return strverscmp(((const struct size *)left)->label, ((const struct size *)right)->label);
}

static GArray *gather_sizes(const struct usage *usage, bool by_octave) {
    GArray *sizes = g_array_new(FALSE, TRUE, sizeof(struct size));
    for (size_t i = 0; i < usage->shapes->len; i++)
        add_to_size(sizes, shaped_at(usage, i), by_octave);
    if (by_octave)
        g_array_sort(sizes, smallest_first);
    return sizes;
}

GArray *usage_sizes(const struct usage *usage) {
    g_autoptr(GArray) exact = gather_sizes(usage, false);
    return exact->len > MOST_NAMED || usage->shapes->len > MOST_KEPT ? gather_sizes(usage, true)
                                                                     : g_steal_pointer(&exact);
}

guint32 usage_shapes_digest(const struct usage *usage) {
    g_autoptr(GArray) sizes = usage_sizes(usage);
    g_autoptr(GString) labels = g_string_new(NULL);
    g_array_sort(sizes, smallest_first);
    for (size_t i = 0; i < sizes->len; i++)
        g_string_append(labels, g_array_index(sizes, struct size, i).label);
    return g_string_hash(labels);
}

bool size_includes(const char *label, const struct shape *shape) {
    g_autoptr(GArray) sizes = g_array_new(FALSE, TRUE, sizeof(struct size));
    add_to_size(sizes, &(struct shaped){.shape = *shape}, strstr(label, ".."));
    return g_str_equal(g_array_index(sizes, struct size, 0).label, label);
}

double usage_launch_ns(const struct usage *usage) {
    g_autoptr(GArray) octaves = usage->shapes->len > MOST_KEPT ? gather_sizes(usage, true) : NULL;
    size_t count = octaves ? octaves->len : usage->shapes->len;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally =
            octaves ? &g_array_index(octaves, struct size, i).tally : &shaped_at(usage, i)->tally;
        sum += tally->ns / tally->launches;
    }
    return sum / (double)count;
}

json_int_t usage_most(const struct usage *usage, enum trace_shape number) {
    guint64 most = 0;
    for (size_t i = 0; i < usage->shapes->len; i++)
        most = MAX(most, shaped_at(usage, i)->shape.numbers[number]);
    return (json_int_t)most;
}
