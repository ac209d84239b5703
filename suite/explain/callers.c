#include "explain/callers.h"

#include "explain/own_files.h"
#include "util/array.h"
#include "util/elf_file.h"
#include "util/process.h"
#include "util/progress.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>
#include <stdlib.h>

enum { MOST_ADDRESSES = 20000 };
#define RESOLVING_S "20"
#define ON_EVERY_STACK "/((lib)?python[0-9.]*(\\.so[0-9.]*)?|" TRACER_FILE ")$"
/* NVIDIA's libraries may be linked into a program, and then all that these call is theirs too. */
#define CUDA_ENTRY "^(cu|cuda|cublas|cudnn|cufft|curand|cusparse|cusolver|nccl)[A-Z]"
/* Where there are no lines, only a name shows that a function came from a library's header. */
#define FOREIGN_NAME                                                                               \
    "^(_[^Z]|libcudart|_ZL?\\d+cuda[A-Z]|_ZZ?N?K?(S[a-z]|\\d+(thrust|cub|cuda|c10|at|torch|"       \
    "pybind11)[0-9]))"
/* Its caller is a kernel's twin on the host, which has the line of the kernel's definition. */
#define LAUNCH_STUB "__device_stub_"

/* One of the functions that an address lies in, inlined or not. */
struct origin {
    const char *symbol, *file; /* the second is null unless it is the project's */
    int line;                  /* 0 if it is not known */
    bool is_entry, is_foreign;
};

struct tree {
    const struct own_files *own;
    GHashTable *origins; /* by a binary, and then by an address: struct origin, innermost first */
};

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void *as_key(guint64 address) {
    return GSIZE_TO_POINTER(address); // NOLINT(performance-no-int-to-ptr)
}

/* `place` is "FILE:LINE", perhaps with more behind it. */
static struct origin read_origin(const struct tree *tree, const char *symbol, char *place) {
    char *colon = strrchr(place, ':');
    struct origin origin = {g_intern_string(symbol), .is_entry = matches(CUDA_ENTRY, symbol),
                            .is_foreign = matches(FOREIGN_NAME, symbol)};
    origin.line = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    if (origin.line > 0) {
        *colon = '\0';
        origin.file = own_source(tree->own, place);
    }
    return origin;
}

/* Each address is followed by two lines for each of its functions. */
static void read_origins(const struct tree *tree, GHashTable *by_address, const char *printed) {
    g_auto(GStrv) lines = g_strsplit(printed, "\n", -1);
    GArray *origins = NULL;
    for (char **line = lines; *line && line[1]; line++)
        if (g_str_has_prefix(*line, "0x")) {
            origins = g_hash_table_lookup(by_address, as_key(strtoull(*line, NULL, 16)));
            if (origins)
                g_array_set_size(origins, 0);
        } else if (origins) {
            struct origin origin = read_origin(tree, line[0], line[1]);
            g_array_append_val(origins, origin);
            line++;
        }
}

/* Without a table of all symbols, addr2line would name whichever is nearest. */
static bool can_tell(const struct tree *tree, const char *binary) {
    g_auto(elf_file) file = elf_file_open(binary);
    return !matches(ON_EVERY_STACK, binary) &&
           (elf_file_find(&file, ".debug_line") ||
            (own_binary(tree->own, binary) && elf_file_find(&file, ".symtab")));
}

static void resolve(void *binary, void *by_address, void *tree) {
    if (!can_tell(tree, binary))
        return;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GList) addresses = g_hash_table_get_keys(by_address);
    g_strv_builder_add_many(words, "timeout", RESOLVING_S, "addr2line", "-afie", binary, NULL);
    for (const GList *address = addresses; address; address = address->next) {
        g_autofree char *word = g_strdup_printf("%zx", GPOINTER_TO_SIZE(address->data));
        /* Its first answer for an inlined function may have the name of the one around it. */
        g_strv_builder_add_many(words, word, word, NULL);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autoptr(GError) trouble = NULL;
    g_autofree char *printed = process_output((const char *const *)argv, &trouble);
    if (printed)
        read_origins(tree, by_address, printed);
    else
        notice("the calls in %s are not named, which takes addr2line from binutils",
               (const char *)binary);
}

static void note_address(const struct tree *tree, const struct frame *frame) {
    GHashTable *by_address = g_hash_table_lookup(tree->origins, frame->file);
    if (!by_address)
        g_hash_table_insert(
            tree->origins, (char *)frame->file,
            by_address = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref));
    if (g_hash_table_size(by_address) < MOST_ADDRESSES &&
        !g_hash_table_contains(by_address, as_key(frame->number)))
        g_hash_table_insert(by_address, as_key(frame->number), ARRAY_NEW(struct origin));
}

static const char *function_name(const char *symbol) {
    g_autofree char *name = cplus_demangle(symbol, DMGL_ANSI);
    name = name ? name : g_strndup(symbol, strcspn(symbol, "."));
    return *name == '?' ? NULL : g_intern_string(name);
}

/* Returns whether the last of them is a launch's stub, as `follows_stub` says of the one before. */
static bool add_origins(GArray *callers, const GArray *origins, const char *binary,
                        bool follows_stub) {
    ARRAY_FOREACH (struct origin, origin, origins) {
        bool is_stub = strstr(origin->symbol, LAUNCH_STUB);
        const char *file = origin->line > 0 ? origin->file : origin->is_foreign ? NULL : binary;
        if (origin->is_entry && !origin->file)
            g_array_set_size(callers, 0);
        else if (file && !is_stub && !follows_stub)
            g_array_append_vals(
                callers, &(struct caller){file, origin->line, function_name(origin->symbol), false},
                1);
        follows_stub = is_stub;
    }
    return follows_stub;
}

static GArray *callers_of(const struct tree *tree, const struct stack *stack) {
    GArray *callers = ARRAY_NEW(struct caller);
    bool follows_stub = false;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        if (frame->kind == FRAME_NATIVE && frame->file) {
            GHashTable *by_address = g_hash_table_lookup(tree->origins, frame->file);
            follows_stub =
                add_origins(callers, g_hash_table_lookup(by_address, as_key(frame->number)),
                            own_binary(tree->own, frame->file), follows_stub);
        } else if (frame->number && frame->number <= G_MAXINT &&
                   own_source(tree->own, frame->file)) {
            struct caller caller = {own_source(tree->own, frame->file), (int)frame->number,
                                    g_intern_string(frame->function),
                                    frame->kind == FRAME_BORROWED};
            g_array_append_val(callers, caller);
        }
    }
    return callers;
}

GHashTable *callers_find(const GPtrArray *stacks, const char *root, const char *checkout,
                         const char *folder) {
    g_autoptr(OwnFiles) own = own_files_new(root, checkout, folder);
    g_autoptr(GHashTable) origins =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    struct tree tree = {own, origins};
    GHashTable *callers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < stacks->len; i++) {
        const struct stack *stack = stacks->pdata[i];
        for (size_t depth = 0; depth < stack->count; depth++)
            if (stack->frames[depth].kind == FRAME_NATIVE && stack->frames[depth].file)
                note_address(&tree, &stack->frames[depth]);
    }
    g_hash_table_foreach(origins, resolve, &tree);
    for (size_t i = 0; i < stacks->len; i++)
        g_hash_table_insert(callers, stacks->pdata[i], callers_of(&tree, stacks->pdata[i]));
    return callers;
}
