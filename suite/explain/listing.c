#include "explain/listing.h"

#include "util/text.h"

#define INSTRUCTION                                                                                \
    "^\\s*/\\*([0-9a-f]+)\\*/[\\s{]*((?:@\\S+ +)?([A-Z][\\w.]*+)[ "                                \
    "-~]*?)\\s*(?:\\(\\*.*\\*\\)\\s*)?[;}]"
#define FRAME "^\\s*//## File \"(.*?)\", line (\\d+)"
#define RENUMBERED "\\b(U?[RP]|S?B)\\d+\\b|\\.reuse|(?<=`\\()(?:(\\.L)_|_Z)[^)]*"

/* The compiler pads a kernel with these, after a branch to itself. */
static bool is_padding(const char *instruction) {
    return g_str_equal(instruction, "NOP");
}

static const char *bits_of(const char *const *modifiers) {
    static const char *const widths[] = {"256", "128", "64", "U16", "S16", "U8", "S8"};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (g_strv_contains(modifiers, widths[i]))
            return widths[i] + g_ascii_isalpha(*widths[i]);
    return "32";
}

static char *kind_of(const char *mnemonic) {
    static const char *const accesses[] = {"LD",  "LDG", "LDL", "LDS", "ST",
                                           "STG", "STL", "STS", NULL};
    g_auto(GStrv) parts = g_strsplit(mnemonic, ".", -1);
    const char *const *modifiers = (const char *const *)parts + 1;
    if (g_strv_contains(accesses, parts[0]))
        return g_strconcat(parts[0], ".", bits_of(modifiers), NULL);
    if (g_str_equal(parts[0], "MUFU") && parts[1])
        return g_strconcat("MUFU.", parts[1], NULL);
    return g_strconcat(parts[0], g_strv_contains(modifiers, "F64") ? ".F64" : "", NULL);
}

static void instruction_clear(void *instruction) {
    array_release(((struct listed_instruction *)instruction)->frames);
}

struct reader {
    GRegex *instruction, *frame, *renumbered;
    GArray *instructions, *frames;
    bool are_frames_used; /* so the next frame starts anew */
    GString *normalised;
};

static void read_frame(struct reader *reader, const GMatchInfo *match) {
    g_autofree char *file = g_match_info_fetch(match, 1), *digits = g_match_info_fetch(match, 2);
    struct source_place frame = {g_intern_string(file),
                                 (int)MIN(g_ascii_strtoull(digits, NULL, 10), G_MAXINT / 2)};
    if (reader->are_frames_used || !reader->frames) {
        array_release(reader->frames);
        reader->frames = ARRAY_NEW(struct source_place);
    }
    reader->are_frames_used = false;
    g_array_append_val(reader->frames, frame);
}

static void read_instruction(struct reader *reader, const GMatchInfo *match) {
    g_autofree char *offset = g_match_info_fetch(match, 1), *text = g_match_info_fetch(match, 2);
    g_autofree char *mnemonic = g_match_info_fetch(match, 3), *kind = kind_of(mnemonic);
    g_autofree char *plain = g_regex_replace(reader->renumbered, text, -1, 0, "\\1\\2", 0, NULL);
    reader->are_frames_used = true;
    if (!plain || is_padding(plain))
        return;
    struct listed_instruction listed = {g_ascii_strtoull(offset, NULL, 16), g_intern_string(kind),
                                        reader->frames ? g_array_ref(reader->frames) : NULL};
    g_array_append_val(reader->instructions, listed);
    g_string_append_printf(reader->normalised, "    %s\n", plain);
}

/* A label that starts with $ begins a function, and the compiler's own have no lines. */
static void read_line(struct reader *reader, const char *line) {
    g_autoptr(GMatchInfo) instruction = NULL;
    g_autoptr(GMatchInfo) frame = NULL;
    if (g_str_has_prefix(line, ".L_"))
        g_string_append(reader->normalised, ".L:\n");
    else if (*line == '$')
        g_clear_pointer(&reader->frames, g_array_unref);
    else if (g_regex_match(reader->instruction, line, 0, &instruction))
        read_instruction(reader, instruction);
    else if (g_regex_match(reader->frame, line, 0, &frame))
        read_frame(reader, frame);
}

GArray *listing_read(const char *listing, GString *normalised) {
    g_autoptr(GRegex) instruction = g_regex_new(INSTRUCTION, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) frame = g_regex_new(FRAME, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) renumbered = g_regex_new(RENUMBERED, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    struct reader reader = {instruction, frame, renumbered, ARRAY_NEW(struct listed_instruction),
                            .normalised = normalised};
    g_array_set_clear_func(reader.instructions, instruction_clear);
    for (char **line = lines; *line; line++)
        read_line(&reader, *line);
    array_release(reader.frames);
    return reader.instructions;
}

json_t *listing_count(const GArray *instructions) {
    json_t *counts = json_object();
    ARRAY_FOREACH (struct listed_instruction, listed, instructions)
        json_object_set_new(counts, listed->kind,
                            json_integer((json_int_t)json_amount(counts, listed->kind) + 1));
    return counts;
}
