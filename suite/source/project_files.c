#include "source/project_files.h"

#include "observe/packages.h"
#include "observe/places.h"
#include "observe/variables.h"
#include "sanitize/kernels.h"
#include "util/files.h"
#include "util/git.h"

/* Baselines and notes quote the names of libraries' kernels. */
#define NO_CODE "\\.(md|rst|txt|jsonl?|csv|log|ini|html|xml|svg|ipynb)$"
#define DEFINITION "def "

enum { LONGEST_SOURCE = 16 << 20 };

/* An installer may have put what it built from the checkout into an environment. */
static bool is_own(const char *root, const char *path) {
    if (!place_is_in_environment(path))
        return path_below(root, path);
    const struct package *package = strstr(path, ".so") ? package_of(path) : NULL;
    return package && package->source && path_below(root, package->source);
}

static void add_file(GHashTable *found, const char *root, const char *path) {
    g_autofree char *whole = g_canonicalize_filename(path, root);
    if (!g_hash_table_contains(found, whole) && is_own(root, whole) &&
        !g_regex_match_simple(NO_CODE, whole, G_REGEX_RAW, 0) &&
        g_file_test(whole, G_FILE_TEST_IS_REGULAR))
        g_hash_table_add(found, g_steal_pointer(&whole));
}

GPtrArray *project_files(const struct source *source) {
    const char *root = source->request.root;
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *tracked = GIT(NULL, "-C", root, "ls-files", "--recurse-submodules");
    g_autofree char *new = GIT(NULL, "-C", root, "ls-files", "--others", "--exclude-standard");
    GPtrArray *lists[] = {git_paths(tracked), git_paths(new),
                          source->watch ? watch_paths(source->watch, WAS_READ) : g_ptr_array_new()};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (size_t i = 0; i < lists[list]->len; i++) {
            g_autofree char *path = place_source_of(lists[list]->pdata[i]);
            add_file(found, root, path);
        }
        g_ptr_array_unref(lists[list]);
    }
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    void *path;
    for (g_hash_table_iter_init(&each, found); g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(files, path);
    return files;
}

/* Words, which are first sought and then, if a file has them, found. */
struct words {
    GHashTable *sought, *found;
    GString *word;
};

static bool has(struct words *words, const char *lead, const char *start, size_t length) {
    g_string_append_len(g_string_assign(words->word, lead), start, (gssize)length);
    g_hash_table_add(words->sought, g_strdup(words->word->str));
    return g_hash_table_contains(words->found, words->word->str);
}

/* A binary has the symbol, and a source has the function and the scope around it. Compilers for
 * Python may add to a function's name. It asks for every word, whatever the answers. */
static bool is_named(struct words *words, const char *symbol) {
    g_autofree char *function = kernel_function(symbol);
    g_auto(GStrv) names = g_strsplit(function, "::", -1);
    guint count = g_strv_length(names);
    bool is_found = true;
    for (guint i = count > 2 ? count - 2 : 0; i < count; i++)
        is_found &= has(words, "", names[i], strlen(names[i]));
    for (const char *end = symbol; g_str_equal(function, symbol) && (end = strchr(end, '_')); end++)
        is_found |= has(words, DEFINITION, symbol, end - symbol);
    return has(words, "", symbol, strlen(symbol)) || is_found;
}

static void note(struct words *words, const char *start, const char *end) {
    g_string_append_len(g_string_truncate(words->word, 0), start, end - start);
    if (g_hash_table_contains(words->sought, words->word->str))
        g_hash_table_add(words->found, g_strdup(words->word->str));
}

static void read_words(struct words *words, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0, lead = strlen(DEFINITION);
    bool is_binary = place_holds_machine_code(path);
    if (!size || (size > LONGEST_SOURCE && !is_binary))
        return;
    const char *text = g_mapped_file_get_contents(file);
    for (const char *start = text, *end; start < text + size; start = end + 1) {
        for (end = start; end < text + size && (g_ascii_isalnum(*end) || *end == '_');)
            end++;
        if (end > start && (!is_binary || (end < text + size && !*end)))
            note(words, start, end);
        if (end > start && start >= text + lead && memcmp(start - lead, DEFINITION, lead) == 0)
            note(words, start - lead, end);
    }
}

static gboolean is_unnamed(void *symbol, G_GNUC_UNUSED void *value, void *words) {
    return !is_named(words, symbol);
}

/* Without files nothing shows that any is a library's. */
void project_files_keep_named(const GPtrArray *files, GHashTable *symbols) {
    g_autoptr(GHashTable) sought = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    struct words words = {sought, found, word};
    GHashTableIter each;
    void *symbol;
    for (g_hash_table_iter_init(&each, symbols); g_hash_table_iter_next(&each, &symbol, NULL);)
        is_named(&words, symbol);
    for (size_t i = 0; i < files->len; i++)
        read_words(&words, files->pdata[i]);
    if (files->len)
        g_hash_table_foreach_remove(symbols, is_unnamed, &words);
}

const char *project_files_find(const GPtrArray *files, const char *name, const char *word) {
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();
    for (size_t i = 0; i < files->len; i++)
        if (g_str_equal(strrchr(files->pdata[i], '/') + 1, name))
            g_ptr_array_add(namesakes, files->pdata[i]);
    for (guint i = namesakes->len > 1 ? namesakes->len : 0; i-- > 0;) {
        g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
        variables_find_in_file((char *[]){(char *)word, NULL}, namesakes->pdata[i], found);
        if (!g_hash_table_size(found))
            g_ptr_array_remove_index(namesakes, i);
    }
    return namesakes->len == 1 ? namesakes->pdata[0] : NULL;
}
