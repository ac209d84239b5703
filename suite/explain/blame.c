#include "explain/blame.h"

#include "store/lines.h"

#include <math.h>

enum { MOST_LINES = 5 };
/* Of the weightiest line's growth. */
#define LEAST_WEIGHT 0.1

struct bill {
    struct source_place place;
    double costs[2];
    double weight;
};

static void charge(GArray *bills, struct source_place place, int side, double cost) {
    ARRAY_FOREACH (struct bill, bill, bills)
        if (bill->place.file == place.file && bill->place.number == place.number) {
            bill->costs[side] += cost;
            return;
        }
    struct bill bill = {.place = place};
    bill.costs[side] = cost;
    g_array_append_val(bills, bill);
}

static int weightiest_first(const void *left, const void *right) {
    const struct bill *one = left, *other = right;
    return (one->weight < other->weight) - (one->weight > other->weight);
}

/* `like` has the share of all the bills together. */
static void add_lines(GArray **lines, GArray *bills, struct source_line like) {
    double all = 0;
    g_array_sort(bills, weightiest_first);
    ARRAY_FOREACH (struct bill, bill, bills)
        all += fmax(0, bill->weight);
    ARRAY_FOREACH (struct bill, bill, bills) {
        struct source_line line = like;
        line.file = bill->place.file;
        line.number = bill->place.number;
        if (bill->costs[0] != bill->costs[1]) {
            line.before = bill->costs[0];
            line.after = bill->costs[1];
        }
        line.share *= bill->weight / all;
        if (bill->weight > 0 && array_count(*lines) < MOST_LINES &&
            bill->weight >= LEAST_WEIGHT * g_array_index(bills, struct bill, 0).weight)
            lines_add(lines, line);
    }
}

static bool have_one_opcode(const char *one, const char *other) {
    size_t length = strcspn(one, ".");
    return length == strcspn(other, ".") && strncmp(one, other, length) == 0;
}

/* The place of each counted instruction, or null if the listing is of other code. The two tools
 * may spell a few opcodes differently. */
static struct source_place *place_counted(struct line_map *map, int side, const GArray *listing,
                                          const GArray *counted) {
    g_autofree struct source_place *known = line_map_place(map, side, listing);
    g_autofree struct source_place *places = g_new0(struct source_place, counted->len);
    const struct listed_instruction *listed = (void *)listing->data;
    size_t at = 0, agreed = 0;
    for (size_t i = 0; i < counted->len; i++) {
        const struct counted_instruction *own =
            &g_array_index(counted, struct counted_instruction, i);
        while (at + 1 < listing->len && listed[at].offset < own->offset)
            at++;
        if (listed[at].offset == own->offset) {
            places[i] = known[at];
            agreed += have_one_opcode(listed[at].kind, own->mnemonic);
        }
    }
    return agreed >= 0.9 * listing->len ? g_steal_pointer(&places) : NULL;
}

static int largest_share_first(const void *left, const void *right) {
    const struct source_line *one = left, *other = right;
    return (one->share < other->share) - (one->share > other->share);
}

GArray *blame_by_counters(struct line_map *map, const GArray *const listings[2],
                          const struct counted_launch *const launches[2], const GArray *causes) {
    g_autofree struct source_place *before =
        place_counted(map, 0, listings[0], launches[0]->instructions);
    g_autofree struct source_place *after =
        place_counted(map, 1, listings[1], launches[1]->instructions);
    GArray *lines = NULL;
    if (!before || !after)
        return NULL;
    ARRAY_FOREACH (struct measured_cause, cause, causes) {
        g_autoptr(GArray) bills = ARRAY_NEW(struct bill);
        for (int side = 0; side < 2; side++) {
            g_autofree double *costs = cause_costs(cause, launches[side]);
            for (size_t i = 0; i < launches[side]->instructions->len; i++)
                charge(bills, (side ? after : before)[i], side, costs[i]);
        }
        ARRAY_FOREACH (struct bill, bill, bills)
            bill->weight = bill->costs[1] - bill->costs[0];
        add_lines(&lines, bills,
                  (struct source_line){.cause = cause->name,
                                       .is_measured = true,
                                       .unit = cause->counted_on_lines ? UNIT_COUNT : UNIT_NS,
                                       .counted = cause->counted_on_lines,
                                       .share = cause->share});
    }
    if (lines)
        g_array_sort(lines, largest_share_first);
    return lines;
}

GArray *blame_by_code(struct line_map *map, const GArray *const listings[2],
                      const struct kernel_change *change) {
    const struct instruction_kind *kind = kernel_suspected_instructions(change);
    if (!kind)
        return NULL;
    g_autoptr(GRegex) pattern = g_regex_new(kind->pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) bills = ARRAY_NEW(struct bill);
    GArray *lines = NULL;
    for (int side = 0; side < 2; side++) {
        g_autofree struct source_place *places = line_map_place(map, side, listings[side]);
        struct source_place *place = places;
        ARRAY_FOREACH (struct listed_instruction, listed, listings[side])
            charge(bills, *place++, side, g_regex_match(pattern, listed->kind, 0, NULL));
    }
    /* Where any instruction may be at fault, an edited line outweighs all that merely shifted. */
    ARRAY_FOREACH (struct bill, bill, bills) {
        bill->weight = bill->costs[1] - bill->costs[0];
        if (!*kind->pattern && bill->place.file && line_map_is_edited(map, bill->place))
            bill->weight = fabs(bill->weight) + listings[1]->len / LEAST_WEIGHT;
    }
    add_lines(&lines, bills,
              (struct source_line){
                  .cause = kind->what, .unit = UNIT_COUNT, .counted = "instructions in the code"});
    return lines;
}
