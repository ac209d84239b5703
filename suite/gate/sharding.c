#include "gate/sharding.h"

#include "trace/suite.h"
#include "util/git.h"
#include "util/text.h"

static bool is_incidental(const json_t *listed) {
    return json_is_true(json_object_get(listed, "incidental"));
}

/* A large suite has split its tests itself, and listed only this shard's. */
static bool is_dealt(const struct side *side, const json_t *listed) {
    return json_object_get(side_source(side, json_text(listed, "name"))->share,
                           suite_test_of(listed));
}

static void take_dealt(struct side *side, const struct source *source, GChecksum *suite) {
    const char *test;
    json_t *is_own;
    guint32 sum = 0;
    json_object_foreach (source->share, test, is_own) {
        sum += g_str_hash(test);
        if (json_is_false(is_own))
            g_hash_table_add(side->other_shards, (char *)test);
    }
    if (sum)
        g_checksum_update(suite, (const guchar *)&sum, sizeof sum);
}

/* What lets `merge` see a lost shard, or one of other cases or other code. */
static void describe(struct side *side, const struct request *request, const json_t *selected) {
    g_autoptr(GChecksum) suite = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *edits = git_edits(request->root, request->settings->baselines);
    size_t index;
    json_t *listed;
    text_add_to_digest(code, edits);
    json_array_foreach (selected, index, listed)
        if (!is_incidental(listed) && !is_dealt(side, listed)) {
            text_add_to_digest(suite, json_text(listed, "name"));
            text_add_to_digest(code, json_text(listed, "code"));
        }
    for (size_t i = 0; i < side->sources->len; i++)
        take_dealt(side, side->sources->pdata[i], suite);
    side->results->shard = request->shard;
    side->results->shard_suite = text_short_digest(suite);
    side->results->shard_code = text_short_digest(code);
}

/* Shards take the cases in turn. They may not agree on the incidental ones, so the first has all
 * but those within a test, which follow it. */
json_t *sharding_take(struct side *side, const struct request *request, const json_t *selected) {
    g_autoptr(json_t) taken = json_object();
    size_t index, turns = 0, own_turn = request->shard.index - 1;
    json_t *own = json_array(), *listed;
    json_array_foreach (selected, index, listed) {
        size_t turn = is_dealt(side, listed) ? own_turn
                      : is_incidental(listed)
                          ? (size_t)json_amount(taken, json_text(listed, "test"))
                          : turns++;
        json_object_set_new(taken, json_text(listed, "name"), json_integer((json_int_t)turn));
        if (turn % request->shard.count == own_turn)
            json_array_append(own, listed);
        else
            g_hash_table_add(side->other_shards, (char *)json_text(listed, "name"));
    }
    describe(side, request, selected);
    return own;
}
