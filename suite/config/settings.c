#include "config/settings.h"

#include "config/ini.h"
#include "util/text.h"

enum { DEFAULT_MAX_ROUNDS = 30, LONGEST_S = 86400 };

struct rule {
    char *pattern;
    struct case_settings values; /* zero where the section is silent */
    bool sets_warn;
};

static void rule_clear(void *rule) {
    g_free(((struct rule *)rule)->pattern);
}

bool settings_parse_rounds(const char *text, int *rounds, GError **error) {
    gint64 value;
    if (!g_ascii_string_to_signed(text, 10, 1, MOST_ROUNDS, &value, NULL))
        return FAIL(error, "'%s' is not a whole number from 1 to %d", text, MOST_ROUNDS);
    *rounds = (int)value;
    return true;
}

static bool parse_seconds(const char *text, double least, double *seconds, GError **error) {
    return (text_to_real(text, seconds) && *seconds >= least && *seconds <= LONGEST_S) ||
           FAIL(error, "'%s' is not a number of seconds from %g to %d, such as 2.5", text, least,
                LONGEST_S);
}

static bool parse_switch(const char *text, bool *on, GError **error) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return true;
        }
    return FAIL(error, "'%s' is neither yes nor no", text);
}

static bool parse_sanitizing(const char *text, enum sanitizing *scope, GError **error) {
    static const char *const words[] = {
        [SANITIZE_NONE] = "none", [SANITIZE_CHANGED] = "changed", [SANITIZE_ALL] = "all"};
    for (enum sanitizing known = SANITIZE_NONE; known <= SANITIZE_ALL; known++)
        if (g_ascii_strcasecmp(text, words[known]) == 0) {
            *scope = known;
            return true;
        }
    return FAIL(error, "'%s' is not all, changed or none", text);
}

/* The device's, and after a slash the host's. */
static bool set_wide_margin(struct case_settings *settings, const char *word, GError **error) {
    g_auto(GStrv) parts = g_strsplit(word, "/", 2);
    return text_to_percent(parts[0] ? parts[0] : "", &settings->wide_margin, error) &&
           (!parts[1] || text_to_percent(parts[1], &settings->host_wide_margin, error));
}

static bool set_load(struct settings *settings, const char *value, GError **error) {
    g_clear_pointer(&settings->general->load, g_strfreev);
    if (!g_shell_parse_argv(value, NULL, &settings->general->load, NULL))
        return FAIL(error,
                    "list modules or their folders, with quotes around any that has a space");
    for (char **path = settings->general->load; *path; path++) {
        g_autofree char *given = *path;
        *path = settings_project_path(settings, given);
    }
    return true;
}

static bool set_baselines(struct settings *settings, const char *word, GError **error) {
    g_free(settings->baselines);
    settings->baselines = settings_project_path(settings, word);
    return *word || FAIL(error, "the value is empty; give one, or leave the key out");
}

static bool parse_warn(const char *text, unsigned *warns, GError **error) {
    g_auto(GStrv) words = g_strsplit_set(text, ", \t", -1);
    bool all;
    *warns = 0;
    if (parse_switch(text, &all, NULL)) {
        *warns = all ? ~0U : 0;
        return true;
    }
    for (char **word = words; *word; word++) {
        enum measure measure = measure_named(*word);
        if (**word && (measure == MEASURES || !measure_is_judged(measure)))
            return FAIL(error, "'%s' is neither yes, no nor a measure that is judged, such as %s",
                        *word, measure_kinds[MEASURE_TIME].name);
        *warns |= **word ? 1U << measure : 0;
    }
    return *warns || FAIL(error, "the value is empty; write yes, no or a list of measures");
}

bool settings_set(struct settings *settings, const char *key, const char *value, GError **error) {
    g_autofree char *word = ini_word(value);
    struct case_settings *defaults = &settings->defaults;
    if (program_has_key(key))
        return program_set(settings->general, key, value, error);
    if (g_str_equal(key, "threshold"))
        return text_to_percent(word, &defaults->threshold, error);
    if (g_str_equal(key, "host_threshold"))
        return text_to_percent(word, &defaults->host_threshold, error);
    if (g_str_equal(key, "memory_threshold"))
        return text_to_percent(word, &defaults->memory_threshold, error);
    if (g_str_equal(key, "wide_margin"))
        return set_wide_margin(defaults, word, error);
    if (g_str_equal(key, "warn"))
        return parse_warn(word, &defaults->warns, error);
    if (g_str_equal(key, "budget"))
        return parse_seconds(word, 0, &settings->budget_s, error);
    if (g_str_equal(key, "timeout"))
        return parse_seconds(word, 0.1, &settings->timeout_s, error);
    if (g_str_equal(key, "sanitize"))
        return parse_sanitizing(word, &defaults->sanitize, error);
    if (g_str_equal(key, "sanitize_budget"))
        return parse_seconds(word, 0.1, &settings->sanitize_budget_s, error);
    if (g_str_equal(key, "load"))
        return set_load(settings, value, error);
    if (g_str_equal(key, "baselines"))
        return set_baselines(settings, word, error);
    return FAIL(error, "unknown key; [general] takes threshold, host_threshold, memory_threshold, "
                       "wide_margin, warn, budget, timeout, sanitize, sanitize_budget, baselines, "
                       "load, " PROGRAM_KEYS);
}

static bool parse_timer(const char *text, enum timer *timer, GError **error) {
    *timer = g_ascii_strcasecmp(text, "trace") == 0 ? TIMER_TRACE : TIMER_EVENTS;
    return *timer == TIMER_TRACE || g_ascii_strcasecmp(text, "events") == 0 ||
           FAIL(error, "'%s' is neither events nor trace", text);
}

static bool set_for_cases(struct rule *rule, const char *key, const char *value, GError **error) {
    g_autofree char *word = ini_word(value);
    if (g_str_equal(key, "threshold"))
        return text_to_percent(word, &rule->values.threshold, error);
    if (g_str_equal(key, "memory_threshold"))
        return text_to_percent(word, &rule->values.memory_threshold, error);
    if (g_str_equal(key, "rounds"))
        return settings_parse_rounds(word, &rule->values.rounds, error);
    if (g_str_equal(key, "max_rounds"))
        return settings_parse_rounds(word, &rule->values.max_rounds, error);
    if (g_str_equal(key, "timer"))
        return parse_timer(word, &rule->values.timer, error);
    if (g_str_equal(key, "sanitize"))
        return parse_sanitizing(word, &rule->values.sanitize, error);
    if (!g_str_equal(key, "warn"))
        return FAIL(error, "unknown key; a section for cases takes threshold, memory_threshold, "
                           "rounds, max_rounds, timer, sanitize and warn");
    rule->sets_warn = true;
    return parse_warn(word, &rule->values.warns, error);
}

/* The NAME of a section "program NAME", which may be empty. Null for any other section. */
static char *program_named_by(const char *section) {
    g_auto(GStrv) words =
        g_regex_split_simple("^program(?:\\s+|$)", section, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return words[0] && !*words[0] ? ini_word(words[1] ? words[1] : "") : NULL;
}

static struct program *find_program(const struct settings *settings, const char *name) {
    for (size_t i = 0; i < settings->programs->len; i++)
        if (g_str_equal(((struct program *)settings->programs->pdata[i])->name, name))
            return settings->programs->pdata[i];
    return NULL;
}

static bool add_program(struct settings *settings, const char *name, GError **error) {
    if (!g_regex_match_simple("^[\\w.+-]+$", name, 0, 0))
        return FAIL(error, "name the program in one word of letters, digits and . _ + -, as in "
                           "[program unit]");
    if (find_program(settings, name))
        return FAIL(error, "there is a [program %s] already; give each its own name", name);
    struct program program = {.name = g_strdup(name)};
    g_ptr_array_add(settings->programs, g_memdup2(&program, sizeof program));
    return true;
}

static bool set_in(struct settings *settings, const char *section, const char *key,
                   const char *value, GError **error) {
    GArray *rules = settings->rules;
    g_autofree char *program = program_named_by(section);
    if (program)
        return key ? program_set(find_program(settings, program), key, value, error)
                   : add_program(settings, program, error);
    if (g_ascii_strcasecmp(section, "general") == 0)
        return !key || settings_set(settings, key, value, error);
    if (key)
        return set_for_cases(&g_array_index(rules, struct rule, rules->len - 1), key, value, error);
    g_array_append_vals(rules, &(struct rule){.pattern = ini_word(section)}, 1);
    return true;
}

static bool visit(void *settings, const char *section, const char *key, const char *value,
                  GError **error) {
    if (set_in(settings, section, key, value, error))
        return true;
    if (key)
        g_prefix_error(error, "%s: ", key);
    return false;
}

static bool check_programs(const struct settings *settings, GError **error) {
    for (size_t i = 0; i < settings->programs->len; i++) {
        const struct program *program = settings->programs->pdata[i];
        if (!program_command(program))
            return FAIL(error, "%s: [program %s] needs a command, after `trace =` or `exec =`",
                        settings->path, program->name);
    }
    return true;
}

/* Ends the reading, by failing, at the section that is sought. */
static bool is_other_section(void *program, const char *section, G_GNUC_UNUSED const char *key,
                             G_GNUC_UNUSED const char *value, GError **error) {
    g_autofree char *name = program_named_by(section);
    return g_strcmp0(name, ((const struct program *)program)->name) != 0 || FAIL(error, "found");
}

bool settings_text_has_program(const char *text, const struct program *program) {
    g_autoptr(GError) ending = NULL;
    return !ini_visit_text(SETTINGS_FILE, text, is_other_section, (void *)program, &ending);
}

/* Relative, so that messages and reports stay short. The search ends at a repository's top. */
static char *find_file(void) {
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GString) up = g_string_new(NULL);
    for (const char *slash = here; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *path = g_strconcat(up->str, SETTINGS_FILE, NULL);
        g_autofree char *repository = g_strconcat(up->str, ".git", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
        if (g_file_test(repository, G_FILE_TEST_EXISTS))
            break;
        g_string_append(up, "../");
    }
    return g_strdup(SETTINGS_FILE);
}

struct settings *settings_load(const char *path, GError **error) {
    struct settings *settings = g_new(struct settings, 1);
    *settings =
        (struct settings){.path = path ? g_strdup(path) : find_file(),
                          .general = g_new0(struct program, 1),
                          .programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free),
                          .defaults = {.threshold = 0.01,
                                       .host_threshold = 0.1,
                                       .memory_threshold = 0.05,
                                       .wide_margin = 0.05,
                                       .host_wide_margin = 1,
                                       .max_rounds = DEFAULT_MAX_ROUNDS,
                                       .sanitize = SANITIZE_CHANGED},
                          .budget_s = 20,
                          .timeout_s = 60,
                          .sanitize_budget_s = 25,
                          .rules = g_array_new(FALSE, FALSE, sizeof(struct rule))};
    g_array_set_clear_func(settings->rules, rule_clear);
    settings->project = g_path_get_dirname(settings->path);
    settings->baselines = settings_project_path(settings, "baselines");
    if ((!path && !g_file_test(settings->path, G_FILE_TEST_EXISTS)) ||
        (ini_visit_file(settings->path, visit, settings, error) && check_programs(settings, error)))
        return settings;
    settings_free(settings);
    return NULL;
}

void settings_free(struct settings *settings) {
    if (!settings)
        return;
    g_free(settings->project);
    g_free(settings->path);
    g_free(settings->baselines);
    program_free(settings->general);
    g_ptr_array_unref(settings->programs);
    g_array_unref(settings->rules);
    g_free(settings);
}

struct case_settings settings_for_case(const struct settings *settings, const char *name) {
    struct case_settings chosen = settings->defaults;
    for (size_t i = 0; i < settings->rules->len; i++) {
        const struct rule *rule = &g_array_index(settings->rules, struct rule, i);
        if (!name_matches(rule->pattern, name))
            continue;
        if (rule->values.threshold > 0)
            chosen.threshold = chosen.host_threshold = rule->values.threshold;
        if (rule->values.memory_threshold > 0)
            chosen.memory_threshold = rule->values.memory_threshold;
        chosen.rounds = rule->values.rounds ? rule->values.rounds : chosen.rounds;
        chosen.max_rounds = rule->values.max_rounds ? rule->values.max_rounds : chosen.max_rounds;
        chosen.timer = rule->values.timer ? rule->values.timer : chosen.timer;
        if (rule->values.sanitize && !settings->sanitize_is_an_option)
            chosen.sanitize = rule->values.sanitize;
        chosen.warns = rule->sets_warn ? rule->values.warns : chosen.warns;
    }
    return chosen;
}

double settings_threshold(const struct case_settings *settings, enum measure measure,
                          bool host_bound) {
    const double thresholds[] = {[THRESHOLD_TIME] =
                                     host_bound ? settings->host_threshold : settings->threshold,
                                 [THRESHOLD_MEMORY] = settings->memory_threshold,
                                 [THRESHOLD_ANY] = host_bound ? settings->host_threshold : 0};
    return thresholds[measure_kinds[measure].threshold] * measure_kinds[measure].thresholds;
}

/* Among the names, the parts of them that are patterns too, and "general". */
static char *nearest_section(const char *pattern, const GPtrArray *names) {
    char *nearest = g_strdup("general");
    size_t least = text_distance(pattern, nearest);
    for (size_t i = 0; i < names->len; i++)
        for (const char *name = names->pdata[i], *end = name; *end++;) {
            g_autofree char *part = strchr("/:", *end) ? g_strndup(name, end - name) : NULL;
            size_t distance = part ? text_distance(pattern, part) : least;
            if (distance < least) {
                least = distance;
                g_free(nearest);
                nearest = g_steal_pointer(&part);
            }
        }
    return nearest;
}

bool settings_check_sections(const struct settings *settings, const GPtrArray *names,
                             GError **error) {
    for (size_t i = 0; i < settings->rules->len; i++) {
        const char *pattern = g_array_index(settings->rules, struct rule, i).pattern;
        size_t passed = 0;
        while (passed < names->len && !name_matches(pattern, names->pdata[passed]))
            passed++;
        g_autofree char *nearest = passed == names->len ? nearest_section(pattern, names) : NULL;
        if (nearest)
            return FAIL(error,
                        "%s: [%s] matches no case, so its settings would be ignored; the nearest "
                        "is [%s]. Correct or delete the section",
                        settings->path, pattern, nearest);
    }
    return true;
}

char *settings_project_path(const struct settings *settings, const char *path) {
    if (g_path_is_absolute(path) || g_str_equal(settings->project, "."))
        return g_strdup(path);
    return g_build_filename(settings->project, path, NULL);
}
