/* The ensemble and feature text files of OptTrees. */
#include "trees.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_IDS = 1 << 20 };

struct reader {
    kg_run *run;
    kg_text *text;
    struct trees_ensemble *ensemble;
    int features;
    int *node_after; /* by id: one more than the index of the last node that had it */
    int root, depth; /* of the tree being read */
};

static float parse_float(kg_run *run, kg_text *text, const char *word, const char *what) {
    double value = kg_parse_real(run, text, word, what);
    if (fabs(value) > FLT_MAX && isinf((float)value))
        kg_reject_line(run, text, "%s %s is too large for FP32: rescale it", what, word);
    return (float)value;
}

static int next_int(struct reader *reader, const char *what, int low, int high) {
    const char *word = kg_next_word(reader->run, reader->text);
    return kg_parse_int(reader->run, reader->text, word, what, low, high);
}

static bool in_this_tree(const struct reader *reader, int id) {
    return reader->node_after[id] > reader->root;
}

/* Reads the value that ends every record. */
static int finish_record(struct reader *reader, int id, struct trees_node node) {
    if (in_this_tree(reader, id))
        kg_reject_line(reader->run, reader->text, "id %d is used twice in this tree", id);
    const char *word = kg_next_word(reader->run, reader->text);
    node.value = parse_float(reader->run, reader->text, word, "the threshold or output");
    int index = trees_add_node(reader->run, reader->ensemble, node);
    reader->node_after[id] = index + 1;
    return index;
}

static void check_parent(struct reader *reader, int id, int side) {
    kg_run *run = reader->run;
    if (!in_this_tree(reader, id))
        kg_reject_line(run, reader->text, "parent %d is unknown: list parents first", id);
    const struct trees_node *parent = &reader->ensemble->nodes[reader->node_after[id] - 1];
    if (parent->must_be_leaf)
        kg_reject_line(run, reader->text, "parent %d is a leaf: write it as a node", id);
    if (parent->children[side])
        kg_reject_line(run, reader->text, "parent %d already has a %s child", id,
                       side ? "right" : "left");
    if (parent->level == reader->depth)
        kg_reject_line(run, reader->text, "the tree is deeper than its stated depth of %d",
                       reader->depth);
    if (parent->feature < 0 || parent->feature >= reader->features)
        kg_reject_line(run, reader->text,
                       "parent %d splits on feature %d, but instances have features 0 to %d: "
                       "give a matching feature_file, or raise features",
                       id, parent->feature, reader->features - 1);
}

/* A childless node is a leaf too, and its feature number means nothing. */
static void read_child(struct reader *reader, bool is_leaf) {
    int id = next_int(reader, "the id", 0, MOST_IDS - 1);
    int parent_id = next_int(reader, "the parent's id", 0, MOST_IDS - 1);
    struct trees_node node = {.must_be_leaf = is_leaf};
    if (!is_leaf)
        node.feature = next_int(reader, "the feature number", INT32_MIN, INT32_MAX);
    int side = !next_int(reader, "the left-child flag", 0, 1);
    check_parent(reader, parent_id, side);
    int parent = reader->node_after[parent_id] - 1;
    node.level = reader->ensemble->nodes[parent].level + 1;
    int index = finish_record(reader, id, node);
    reader->ensemble->nodes[parent].children[side] = index;
}

static const char *next_keyword(struct reader *reader) {
    const char *word = kg_next_word(reader->run, reader->text);
    if (!word)
        kg_reject_line(reader->run, reader->text, "the file ends inside a tree: is it truncated?");
    return word;
}

static void read_tree(struct reader *reader) {
    kg_run *run = reader->run;
    reader->root = reader->ensemble->node_count;
    reader->depth = next_int(reader, "the next tree's depth", 0, TREES_MOST_LEVELS);
    const char *word = next_keyword(reader);
    if (strcasecmp(word, "root") != 0)
        kg_reject_line(run, reader->text, "expected root, found '%s'", word);
    int id = next_int(reader, "the id", 0, MOST_IDS - 1);
    int feature = next_int(reader, "the feature number", INT32_MIN, INT32_MAX);
    finish_record(reader, id, (struct trees_node){.feature = feature});
    while (strcasecmp(word = next_keyword(reader), "end") != 0) {
        bool is_leaf = strcasecmp(word, "leaf") == 0;
        if (!is_leaf && strcasecmp(word, "node") != 0)
            kg_reject_line(run, reader->text, "expected node, leaf or end, found '%s'", word);
        read_child(reader, is_leaf);
    }
    for (int index = reader->root; index < reader->ensemble->node_count; index++) {
        const int *children = reader->ensemble->nodes[index].children;
        if (!children[0] != !children[1])
            kg_reject_line(run, reader->text, "record %d of this tree has one child: add the other",
                           index - reader->root + 1);
    }
}

bool trees_read_ensemble(kg_run *run, struct trees *trees) {
    struct trees_ensemble *ensemble = &trees->ensemble;
    struct reader reader = {run, kg_open_text(run, "ensemble_file"), ensemble,
                            .features = trees->features};
    if (!reader.text)
        return false;
    reader.node_after = kg_alloc(run, MOST_IDS, sizeof *reader.node_after);
    ensemble->tree_count = next_int(&reader, "the tree count", 1, TREES_MOST_TREES);
    ensemble->roots = kg_alloc(run, ensemble->tree_count, sizeof *ensemble->roots);
    for (int tree = 0; tree < ensemble->tree_count; tree++) {
        read_tree(&reader);
        ensemble->roots[tree] = reader.root;
    }
    if (kg_next_word(run, reader.text))
        kg_reject_line(run, reader.text, "more follows the %d stated trees: correct the count",
                       ensemble->tree_count);
    return true;
}

/* The rest of a line that began with its label. Values count by position, not by their index. */
static void read_instance(kg_run *run, kg_text *text, int features, float *values) {
    const char *word = kg_line_word(run, text);
    if (!word || strncasecmp(word, "qid:", 4) != 0)
        kg_reject_line(run, text, "expected qid:N after the label");
    for (int feature = 0; feature < features; feature++) {
        if (!(word = kg_line_word(run, text)))
            kg_reject_line(run, text, "found %d of %d features: list them all, zeros too", feature,
                           features);
        const char *colon = strchr(word, ':');
        if (!colon)
            kg_reject_line(run, text, "expected index:value, found '%s'", word);
        values[feature] = parse_float(run, text, colon + 1, "the feature's value");
    }
    if (kg_line_word(run, text))
        kg_reject_line(run, text, "more than the %d stated features: correct the count", features);
}

const float *trees_read_features(kg_run *run, struct trees *trees) {
    struct reader reader = {run, .text = kg_open_text(run, "feature_file")};
    if (!reader.text)
        return NULL;
    trees->instances = next_int(&reader, "the instance count", 1, TREES_MOST_VALUES);
    trees->features = next_int(&reader, "the feature count", 1, TREES_MOST_FEATURES);
    if (trees->instances > TREES_MOST_VALUES / trees->features)
        kg_reject_line(run, reader.text, "more than %d values: split the file", TREES_MOST_VALUES);
    float *values = kg_alloc(run, (size_t)trees->instances * trees->features, sizeof *values);
    for (int instance = 0; instance < trees->instances; instance++) {
        if (!kg_next_word(run, reader.text))
            kg_reject_line(run, reader.text, "found %d of %d instances: is the file truncated?",
                           instance, trees->instances);
        read_instance(run, reader.text, trees->features, values + instance * trees->features);
    }
    if (kg_next_word(run, reader.text))
        kg_reject_line(run, reader.text, "more than the %d stated instances: correct the count",
                       trees->instances);
    return values;
}
