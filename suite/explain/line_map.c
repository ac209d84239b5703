#include "explain/line_map.h"

#include "explain/own_files.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

enum { SOURCE_LIMIT_MIB = 16, DIFF_TIMEOUT_S = 5, NEARBY_LINES = 16 };

/* Lines from `first` up to `end`, on each side. */
struct hunk {
    int first[2], end[2];
};

struct edits {
    char **lines[2];
    GArray *hunks;
};

struct line_map {
    const char *roots[2], *scratch;
    struct own_files *own[2]; /* null until they are needed */
    GHashTable *edits;        /* by a file's interned name */
};

static void edits_free(void *data) {
    struct edits *edits = data;
    g_strfreev(edits->lines[0]);
    g_strfreev(edits->lines[1]);
    g_array_unref(edits->hunks);
    g_free(edits);
}

struct line_map *line_map_new(const char *const roots[2], const char *scratch) {
    struct line_map map = {{roots[0], roots[1]},
                           scratch,
                           .edits = g_hash_table_new_full(NULL, NULL, NULL, edits_free)};
    return g_memdup2(&map, sizeof map);
}

void line_map_free(struct line_map *map) {
    g_clear_pointer(&map->own[0], own_files_free);
    g_clear_pointer(&map->own[1], own_files_free);
    g_hash_table_unref(map->edits);
    g_free(map);
}

/* Either side can name either tree, since compilers' caches outlive a checkout. */
static const char *own_name(struct line_map *map, int side, const char *path) {
    if (!map->own[side])
        map->own[side] = own_files_new(map->roots[side], map->roots[!side], map->roots[side]);
    return own_source(map->own[side], path);
}

static int number_in(const GMatchInfo *match, int group, int otherwise) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

/* An empty range is named after the line before it. */
static GArray *read_hunks(const char *diff) {
    g_autoptr(GRegex) header = g_regex_new("^@@ -(\\d+),?(\\d*) \\+(\\d+),?(\\d*) @@",
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GArray *hunks = ARRAY_NEW(struct hunk);
    for (g_regex_match(header, diff, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        struct hunk hunk;
        for (int side = 0; side < 2; side++) {
            int count = number_in(match, 2 * side + 2, 1);
            hunk.first[side] = number_in(match, 2 * side + 1, 0) + (count == 0);
            hunk.end[side] = hunk.first[side] + count;
        }
        g_array_append_val(hunks, hunk);
    }
    return hunks;
}

static const struct edits *edits_of(struct line_map *map, const char *name) {
    struct edits *edits = g_hash_table_lookup(map->edits, name);
    if (edits)
        return edits;
    g_autofree char *old = g_build_filename(map->roots[0], name, NULL),
                    *new = g_build_filename(map->roots[1], name, NULL),
                    *output = g_build_filename(map->scratch, "diff", NULL);
    process_run_into(output, (const char *const[]){"diff", "-abNU0", old, new, NULL},
                     DIFF_TIMEOUT_S);
    g_autofree char *diff = file_read_text(output, 2 * (size_t)SOURCE_LIMIT_MIB, NULL);
    g_hash_table_insert(map->edits, (char *)name, edits = g_new(struct edits, 1));
    edits->hunks = read_hunks(diff ? diff : "");
    for (int side = 0; side < 2; side++) {
        g_autofree char *text = file_read_text(side ? new : old, SOURCE_LIMIT_MIB, NULL);
        edits->lines[side] = g_strsplit(text ? text : "", "\n", -1);
    }
    return edits;
}

/* Of the lines that replaced its hunk, the most like it. */
static int successor_in(const struct edits *edits, const struct hunk *hunk, int number) {
    int counts[] = {(int)g_strv_length(edits->lines[0]), (int)g_strv_length(edits->lines[1])};
    int last = MAX(hunk->first[1], hunk->end[1] - 1);
    int opposite = MIN(hunk->first[1] + number - hunk->first[0], last), best = opposite;
    size_t least = G_MAXSIZE;
    for (int other = MAX(hunk->first[1], opposite - NEARBY_LINES);
         number <= counts[0] && other <= MIN(MIN(last, counts[1]), opposite + NEARBY_LINES);
         other++) {
        size_t distance = text_distance(edits->lines[0][number - 1], edits->lines[1][other - 1]);
        best = distance < least ? other : best;
        least = MIN(least, distance);
    }
    return best;
}

static int successor(const struct edits *edits, int number) {
    int shift = 0;
    ARRAY_FOREACH (struct hunk, hunk, edits->hunks) {
        if (number >= hunk->first[0] && number < hunk->end[0])
            return successor_in(edits, hunk, number);
        shift = number >= hunk->end[0] ? hunk->end[1] - hunk->end[0] : shift;
    }
    return number + shift;
}

/* Triton does not say where its library's code was inlined, so that joins the line before it. */
static struct source_place place_of(struct line_map *map, int side, const GArray *frames,
                                    struct source_place previous) {
    ARRAY_FOREACH (struct source_place, frame, frames) {
        const char *name = frame->number > 0 ? own_name(map, side, frame->file) : NULL;
        if (name)
            return (struct source_place){
                name, side ? frame->number : successor(edits_of(map, name), frame->number)};
    }
    return frames ? previous : (struct source_place){0};
}

struct source_place *line_map_place(struct line_map *map, int side, const GArray *listed) {
    struct source_place *places = g_new(struct source_place, listed->len), place = {0};
    const struct listed_instruction *all = (void *)listed->data;
    for (size_t i = 0; i < listed->len; i++) {
        if (i == 0 || all[i].frames != all[i - 1].frames)
            place = place_of(map, side, all[i].frames, place);
        places[i] = place;
    }
    return places;
}

bool line_map_is_edited(struct line_map *map, struct source_place place) {
    const GArray *hunks = edits_of(map, place.file)->hunks;
    ARRAY_FOREACH (struct hunk, hunk, hunks)
        if (place.number >= hunk->first[1] && place.number < hunk->end[1])
            return true;
    return false;
}

int line_map_follow(struct line_map *map, struct source_place place, bool *is_edited) {
    const struct edits *edits = edits_of(map, place.file);
    *is_edited = false;
    ARRAY_FOREACH (struct hunk, hunk, edits->hunks)
        *is_edited |= place.number >= hunk->first[0] && place.number < hunk->end[0];
    return successor(edits, place.number);
}

int line_map_find_added(struct line_map *map, const char *file, const char *pattern, int *number) {
    const struct edits *edits = edits_of(map, file);
    int count = 0, last = (int)g_strv_length(edits->lines[1]);
    ARRAY_FOREACH (struct hunk, hunk, edits->hunks)
        for (int line = MAX(1, hunk->first[1]); line < hunk->end[1] && line <= last; line++)
            if (g_regex_match_simple(pattern, edits->lines[1][line - 1], G_REGEX_RAW, 0)) {
                *number = line;
                count++;
            }
    return count;
}
