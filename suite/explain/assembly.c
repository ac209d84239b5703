#include "explain/assembly.h"

#include "explain/listing.h"
#include "util/files.h"
#include "util/process.h"
#include "util/progress.h"
#include "util/text.h"
#include "util/toolkit.h"

#include <glib/gstdio.h>

#define DIFFS_FOLDER "assembly"
#define DIFF_SUFFIX ".diff"
enum { MOST_LISTINGS = 64, LISTING_LIMIT_MIB = 64, TOOL_TIMEOUT_S = 20, MOST_AT_ONCE = 12 };

static const char *const side_keys[] = {"before", "after"};

struct listing {
    const struct kernel_code *code;
    char *path; /* of its text: nvdisasm's, and then the normalised one */
    GArray *instructions;
};

struct order {
    json_t *entry;
    const struct kernel_code *codes[2];
};

struct assembly {
    GHashTable *listings; /* by the code: equal ones can still come from other lines */
    GArray *orders;
    char *tool, *scratch;
};

static void listing_free(void *data) {
    struct listing *listing = data;
    g_free(listing->path);
    array_release(listing->instructions);
    g_free(listing);
}

struct assembly *assembly_new(void) {
    struct assembly assembly = {.listings = g_hash_table_new_full(NULL, NULL, NULL, listing_free),
                                .orders = ARRAY_NEW(struct order)};
    return g_memdup2(&assembly, sizeof assembly);
}

void assembly_free(struct assembly *assembly) {
    g_hash_table_unref(assembly->listings);
    g_array_unref(assembly->orders);
    g_free(assembly->tool);
    g_free(assembly->scratch);
    g_free(assembly);
}

static const char *digest_in(const json_t *entry, int side) {
    return json_text(json_object_get(entry, side_keys[side]), "code");
}

void assembly_ask(struct assembly *assembly, json_t *entry, const struct kernel_code *codes[2]) {
    g_array_append_val(assembly->orders, ((struct order){entry, {codes[0], codes[1]}}));
    for (int side = 0; side < 2 && g_hash_table_size(assembly->listings) < MOST_LISTINGS; side++)
        g_hash_table_insert(
            assembly->listings, (void *)codes[side],
            g_memdup2(&(struct listing){.code = codes[side]}, sizeof(struct listing)));
}

const GArray *assembly_listing(const struct assembly *assembly, const struct kernel_code *code) {
    const struct listing *listing = g_hash_table_lookup(assembly->listings, code);
    return listing ? listing->instructions : NULL;
}

static void disassemble(void *item, void *data) {
    struct listing *listing = item;
    const struct assembly *assembly = data;
    g_autofree char *index = g_strdup_printf("%u", listing->code->index);
    listing->path = g_strdup_printf("%s/%p", assembly->scratch, item);
    if (!process_run_into(listing->path,
                          (const char *const[]){assembly->tool, "--print-code",
                                                "--cuda-function-index", index, listing->code->path,
                                                "--print-line-info-inline", NULL},
                          TOOL_TIMEOUT_S))
        return;
    g_autofree char *text = file_read_text(listing->path, LISTING_LIMIT_MIB, NULL);
    g_autoptr(GString) normalised = g_string_new(NULL);
    g_autoptr(GArray) instructions = listing_read(text ? text : "", normalised);
    if (instructions->len && file_write(listing->path, normalised->str, normalised->len, NULL))
        listing->instructions = g_steal_pointer(&instructions);
}

/* nvdisasm takes half a second to start. */
static void disassemble_all(struct assembly *assembly) {
    GThreadPool *pool = g_thread_pool_new(
        disassemble, assembly, (int)MIN(g_get_num_processors(), MOST_AT_ONCE), FALSE, NULL);
    g_autoptr(GList) listings = g_hash_table_get_values(assembly->listings);
    for (GList *link = listings; link; link = link->next)
        g_thread_pool_push(pool, link->data, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
}

/* Its name holds both digests, since cases may have different kernels of one name. */
static void write_diff(json_t *entry, const struct listing *const listings[2], const char *folder) {
    const char *kernel = json_text(json_object_get(entry, "after"), "name");
    g_autofree char *stem = g_strcanon(g_strndup(kernel, strcspn(kernel, "<~")),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autofree char *name = g_strdup_printf(DIFFS_FOLDER "/%s-%.4s%.4s" DIFF_SUFFIX, stem,
                                            digest_in(entry, 0), digest_in(entry, 1));
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf written;
    if (!file_check_writable(path, NULL))
        return;
    process_run_into(path,
                     (const char *const[]){"diff", "-u", "--label=base", "--label=candidate",
                                           listings[0]->path, listings[1]->path, NULL},
                     TOOL_TIMEOUT_S);
    if (g_stat(path, &written) == 0 && written.st_size > 0)
        json_object_set_new(entry, "diff", json_string(name));
    else
        g_unlink(path);
}

static bool fill_in(const struct assembly *assembly, const struct order *order,
                    const char *folder) {
    const struct listing *const listings[] = {
        g_hash_table_lookup(assembly->listings, order->codes[0]),
        g_hash_table_lookup(assembly->listings, order->codes[1])};
    if (!listings[0] || !listings[1] || !listings[0]->instructions || !listings[1]->instructions)
        return false;
    for (int side = 0; side < 2; side++)
        json_object_set_new(json_object_get(order->entry, side_keys[side]), "instructions",
                            listing_count(listings[side]->instructions));
    if (folder && !g_str_equal(digest_in(order->entry, 0), digest_in(order->entry, 1)))
        write_diff(order->entry, listings, folder);
    return true;
}

static bool fill_in_all(struct assembly *assembly, const char *folder, GError **error) {
    if (!(assembly->tool = toolkit_find_program("nvdisasm")))
        return FAIL(error, "put the toolkit's nvdisasm on the PATH");
    if (!(assembly->scratch = file_make_scratch(error)))
        return false;
    disassemble_all(assembly);
    bool has_any = false;
    ARRAY_FOREACH (struct order, order, assembly->orders)
        has_any |= fill_in(assembly, order, folder);
    file_remove_tree(assembly->scratch);
    return has_any || FAIL(error, "%s cannot read them; use the one of the compiler's toolkit",
                           assembly->tool);
}

void assembly_make(struct assembly *assembly, const char *folder) {
    g_autoptr(GError) trouble = NULL;
    if (assembly->orders->len && !fill_in_all(assembly, folder, &trouble))
        notice("the kernels' instructions are not compared: %s", trouble->message);
}

const char *assembly_diff_named(const char *clue) {
    const char *path = g_strrstr(clue, " " DIFFS_FOLDER "/");
    return path && g_regex_match_simple("^ \\w+/[\\w-]+\\.diff$", path, G_REGEX_RAW, 0) ? path + 1
                                                                                        : NULL;
}

void assembly_claim_diffs(struct claims *claims, const char *folder) {
    g_autofree char *diffs = g_build_filename(folder, DIFFS_FOLDER, NULL);
    g_autoptr(GPtrArray) paths = file_list(diffs, DIFF_SUFFIX);
    for (size_t i = 0; i < paths->len; i++)
        if (g_regex_match_simple("/\\w*-[0-9a-f]{8}\\.diff$", paths->pdata[i], G_REGEX_RAW, 0))
            claims_add(claims, paths->pdata[i],
                       file_has_mark(paths->pdata[i], "^--- base\n\\+{3} candidate\n") ||
                           file_is_empty(paths->pdata[i]));
}
