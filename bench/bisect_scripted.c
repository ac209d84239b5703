/* Runs the real search on a line of scripted commits (suite/source/scripted.h), and prints its
 * answer as a line of JSON. The script comes on stdin:
 *
 *   {"seed", "process_s", "case_s", "commits": [SIDE, or null for one that does not build]}
 *
 * A commit's name is its index. "medians_ns", if given, serves each case that has none. Settings
 * come from the working directory. */
#include "bisect/answer.h"
#include "source/scripted.h"

struct player {
    struct script script;
    struct side *side;
};

struct play {
    const json_t *commits;
    const struct settings *settings;
    struct stage stage;
    struct player *players;
    int builds;
};

static double stage_now_s(void *stage) {
    return ((struct stage *)stage)->now_s;
}

static void stage_rest(void *stage, double seconds) {
    ((struct stage *)stage)->now_s += seconds;
}

static const char *name_of(size_t index) {
    g_autofree char *name = g_strdup_printf("%zu", index);
    return g_intern_string(name);
}

static size_t index_of(const char *commit) {
    return g_ascii_strtoull(commit, NULL, 10);
}

static GPtrArray *find_line(G_GNUC_UNUSED void *data, struct range range,
                            G_GNUC_UNUSED GError **error) {
    GPtrArray *line = g_ptr_array_new();
    for (size_t i = index_of(range.good); i <= index_of(range.bad); i++)
        g_ptr_array_add(line, (char *)name_of(i));
    return line;
}

static struct side *find_side(void *data, const char *commit, GError **error) {
    struct play *play = data;
    struct player *player = &play->players[index_of(commit)];
    if (!player->script.side) {
        player->script =
            (struct script){json_array_get(play->commits, index_of(commit)), &play->stage, 0};
        play->builds++;
    }
    if (json_is_null(player->script.side))
        error_set(error, "cannot build %s", commit);
    else if (!player->side)
        player->side = side_open(
            &(struct request){.settings = play->settings, .script = &player->script}, error);
    return player->side;
}

static void print_answer(const struct play *play, const struct bisection *found) {
    struct answer answer = {found, NULL, "kernelgate bisect --filter "};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) line = answer_to_json(&answer);
    answer_render_text(&answer, text);
    json_object_update_new(line,
                           json_pack("{s:s, s:f, s:i, s:i, s:i}", "text", text->str, "seconds",
                                     play->stage.now_s, "builds", play->builds, "processes",
                                     (int)play->stage.passes, "comparisons", found->duels->len));
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
}

static void share_medians(const json_t *commits, json_t *medians) {
    for (size_t i = 0; medians && i < json_array_size(commits); i++) {
        const json_t *cases = json_object_get(json_array_get(commits, i), "cases");
        for (size_t j = 0; j < json_array_size(cases); j++)
            if (!json_object_get(json_array_get(cases, j), "medians_ns"))
                json_object_set(json_array_get(cases, j), "medians_ns", medians);
    }
}

static void run(const json_t *document, const struct rules *rules, GError **error) {
    g_autoptr(GRand) random =
        g_rand_new_with_seed(json_integer_value(json_object_get(document, "seed")));
    const json_t *commits = json_object_get(document, "commits");
    size_t count = json_array_size(commits);
    g_autofree struct player *players = g_new0(struct player, count);
    struct play play = {
        commits, rules->settings,
        .stage = {.random = random,
                  .process_s = json_number_value(json_object_get(document, "process_s")),
                  .case_s = json_number_value(json_object_get(document, "case_s")),
                  .start = g_rand_int(random)},
        .players = players};
    struct gate gate = {
        .rules = rules, .clock = {stage_now_s, stage_rest, &play.stage}, .random = random};
    share_medians(commits, json_object_get(document, "medians_ns"));
    g_autoptr(Bisection) found =
        bisection_run(&gate, (struct commits){find_line, NULL, find_side, &play},
                      (struct range){name_of(0), name_of(count - 1)}, error);
    if (found)
        print_answer(&play, found);
    for (size_t i = 0; i < count; i++)
        side_free(players[i].side);
}

int main(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) document = json_loadf(stdin, 0, NULL);
    struct settings *settings = settings_load(NULL, &error);
    struct rules *rules = settings ? rules_load(settings, NULL, &error) : NULL;
    if (rules && json_array_size(json_object_get(document, "commits")) < 2)
        error_set(&error, "the script needs two commits or more");
    else if (rules)
        run(document, rules, &error);
    rules_free(rules);
    settings_free(settings);
    if (error)
        notice("%s", error->message);
    return error ? EXIT_UNJUDGED : EXIT_PASSED;
}
