#include "store/identity.h"

#include "util/text.h"

static bool differ(const char *one, const char *other) {
    return one && other && !g_str_equal(one, other);
}

static bool have_same_parameters(const struct case_result *base,
                                 const struct case_result *candidate) {
    return !differ(base->problem, candidate->problem) &&
           labels_equal(base->parameters, candidate->parameters);
}

enum identity identity_of_code(const struct case_result *base,
                               const struct case_result *candidate) {
    const char *before = base->provenance.fingerprint, *after = candidate->provenance.fingerprint;
    if (before && g_strcmp0(before, candidate->as_good_as) == 0)
        return CODE_IDENTICAL;
    if (before && after)
        return g_str_equal(before, after)                   ? CODE_IDENTICAL
               : fingerprints_have_same_code(before, after) ? CODE_UNKNOWN
                                                            : CODE_CHANGED;
    if (differ(base->build.code, candidate->build.code) ||
        differ(base->build.data, candidate->build.data) || !have_same_parameters(base, candidate))
        return CODE_CHANGED;
    return base->build.code && candidate->build.code ? CODE_IDENTICAL : CODE_UNKNOWN;
}

bool identity_may_have_changed(const struct case_result *base,
                               const struct case_result *candidate) {
    const struct provenance *before = &base->provenance, *after = &candidate->provenance;
    enum identity identity = identity_of_code(base, candidate);
    return identity == CODE_CHANGED ||
           (identity == CODE_UNKNOWN && (before->dirty || after->dirty || !before->commit ||
                                         g_strcmp0(before->commit, after->commit) != 0));
}

static bool agree(const char *one, const char *other) {
    return one && other && g_str_equal(one, other);
}

/* The same answers, or the same reference answers, to the same inputs. */
static bool do_the_same_work(const struct case_result *base, const struct case_result *candidate) {
    ARRAY_FOREACH (struct output, output, base->outputs) {
        const struct output *now = output_named(candidate->outputs, output->name);
        if (!now || !(agree(output->digest, now->digest) || agree(output->expected, now->expected)))
            return false;
    }
    return array_count(base->outputs) && agree(base->inputs, candidate->inputs);
}

/* A problem reads "name=value name=value version 2". Its version goes under the empty name. */
static json_t *terms_of(const char *problem) {
    g_autoptr(GRegex) term =
        g_regex_new("(?|([^ =]+)=(.*?)|()version (\\d+))(?=$| [^ =]+=| version \\d+$)",
                    G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    json_t *terms = json_pack("{s:s}", "", "0");
    for (g_regex_match(term, problem, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        json_object_set_new(terms, name, text_to_json(value));
    }
    return terms;
}

bool identity_same_problem(const struct case_result *base, const struct case_result *candidate) {
    if (!differ(base->problem, candidate->problem))
        return true;
    g_autoptr(json_t) before = terms_of(base->problem), after = terms_of(candidate->problem);
    const char *name;
    json_t *value;
    size_t shared = 0;
    if (!differ(json_text(before, ""), json_text(after, "")) && do_the_same_work(base, candidate))
        return true;
    json_object_foreach (before, name, value) {
        if (differ(json_string_value(value), json_text(after, name)))
            return false;
        shared += *name && json_text(after, name);
    }
    if (base->inputs && candidate->inputs)
        return g_str_equal(base->inputs, candidate->inputs);
    return shared > 0 && shared + 1 == MIN(json_object_size(before), json_object_size(after));
}

bool identity_same_timer(const struct case_result *base, const struct case_result *candidate) {
    return !differ(base->provenance.timer, candidate->provenance.timer) &&
           base->provenance.rested == candidate->provenance.rested;
}

void identity_note_change(GPtrArray *lines, const char *what, const char *before,
                          const char *after) {
    if (differ(before, after))
        g_ptr_array_add(lines, g_strdup_printf("%s %s -> %s", what, before, after));
}

/* A library's name holds its version, as in libcublas.so.13.0.2. */
static const char *namesake_in(const GArray *libraries, const char *name) {
    const char *end = strstr(name, ".so");
    ARRAY_FOREACH (struct label, other, libraries)
        if (end && strncmp(name, other->name, end - name + strlen(".so")) == 0)
            return other->name;
    return NULL;
}

/* A library has a digest, and a tool a version. */
void identity_list_library_changes(const GArray *before, const GArray *after, GPtrArray *lines) {
    ARRAY_FOREACH (struct label, library, before) {
        const char *now = labels_get(after, library->name);
        if (!now)
            identity_note_change(lines, "library", library->name,
                                 namesake_in(after, library->name));
        else if (!strstr(library->name, ".so") && !g_str_has_suffix(library->name, ".py"))
            identity_note_change(lines, library->name, library->value, now);
        else if (differ(library->value, now))
            g_ptr_array_add(lines, g_strconcat("another build of ", library->name, NULL));
    }
}

void identity_list_toolchain_changes(const struct case_result *base,
                                     const struct case_result *candidate, GPtrArray *lines) {
    const struct build *before = &base->build, *after = &candidate->build;
    identity_note_change(lines, "compiler", before->compiler, after->compiler);
    identity_note_change(lines, "flags", before->flags, after->flags);
    if (differ(before->host_compiler, after->host_compiler))
        g_ptr_array_add(lines, g_strdup("another host compiler"));
    identity_list_library_changes(before->system, after->system, lines);
}

bool identity_same_toolchain(const struct case_result *base, const struct case_result *candidate) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    identity_list_toolchain_changes(base, candidate, lines);
    return lines->len == 0;
}

char *identity_software_change(const struct results *base, const struct case_result *stored,
                               const struct results *run, const struct case_result *candidate) {
    const struct machine *before = results_origin(base, stored),
                         *after = results_origin(run, candidate);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (enum machine_field field = MACHINE_DRIVER; field <= MACHINE_TOOLKIT; field++)
        identity_note_change(lines, machine_field_names[field], before->field[field],
                             after->field[field]);
    identity_list_toolchain_changes(stored, candidate->pair ? candidate->pair : candidate, lines);
    g_ptr_array_add(lines, NULL);
    return lines->len > 1 ? g_strjoinv(", ", (char **)lines->pdata) : NULL;
}

#define TEST_VALUES "test_values="

void identity_set_test_values(struct case_result *result, const char *values) {
    result->problem = values ? g_strconcat(TEST_VALUES, values, NULL) : NULL;
}

const char *identity_test_values(const struct case_result *result) {
    return result && result->problem && g_str_has_prefix(result->problem, TEST_VALUES)
               ? result->problem + strlen(TEST_VALUES)
               : NULL;
}

bool identity_is_other_test(const struct case_result *one, const struct case_result *other) {
    return differ(identity_test_values(one), identity_test_values(other));
}
