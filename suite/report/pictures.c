#include "report/pictures.h"

#include "util/files.h"

#define MENTION "; pictures are in "
#define INDEX_MARK "^\\{\"size\": \\[.*\"crop\": "

static const char *const full_endings[] = {"-expected.png", "-actual.png", "-difference.png", NULL};
static const char *const other_endings[] = {"-map.png", "-expected-crop.png", "-actual-crop.png",
                                            "-difference-crop.png", NULL};

char *pictures_case_folder(const char *pictures, const char *name) {
    g_auto(GStrv) parts = g_strsplit(name, "/", 2);
    g_autofree char *workload = file_safe_name(parts[0]);
    g_autofree char *variant = file_safe_name(parts[1] ? parts[1] : "");
    return g_build_filename(pictures, workload, variant, NULL);
}

GPtrArray *pictures_of_case(const char *folder, const struct judged_case *judged) {
    if (judged->verdict != VERDICT_FAILED)
        return g_ptr_array_new();
    g_autofree char *place = pictures_case_folder(PICTURES_FOLDER, judged->name);
    g_autofree char *case_folder = g_build_filename(folder, place, NULL);
    return strstr(judged->reason, place) ? file_list(case_folder, PICTURE_INDEX)
                                         : g_ptr_array_new();
}

char *pictures_from_report(const char *message) {
    if (!strstr(message, MENTION))
        return g_strdup(message);
    g_autoptr(GRegex) path = g_regex_new(
        MENTION ".*?/(" PICTURES_FOLDER "/[\\w=.-]+/[\\w=.-]+(?![\\w=./-]))", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(path, message, -1, 0, MENTION "\\1", 0, NULL);
}

/* A buffer's pictures are known by their index, or by the three that always come together. */
static bool is_of_a_buffer(const char *path, const char *ending) {
    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(ending));
    g_autofree char *index = g_strconcat(stem, PICTURE_INDEX, NULL);
    bool has_all = true;
    for (const char *const *full = full_endings; *full; full++) {
        g_autofree char *sibling = g_strconcat(stem, *full, NULL);
        has_all &= file_has_mark(sibling, PNG_MARK);
    }
    return has_all || file_has_mark(index, INDEX_MARK);
}

static void claim_images(struct claims *claims, const char *folder, const char *const *endings) {
    for (; *endings; endings++) {
        g_autoptr(GPtrArray) paths = file_list(folder, *endings);
        for (size_t i = 0; i < paths->len; i++)
            claims_add(claims, paths->pdata[i],
                       is_of_a_buffer(paths->pdata[i], *endings) &&
                           file_has_mark(paths->pdata[i], PNG_MARK));
    }
}

void pictures_claim_case(struct claims *claims, const char *case_folder) {
    g_autoptr(GPtrArray) indexes = file_list(case_folder, PICTURE_INDEX);
    for (size_t i = 0; i < indexes->len; i++)
        claims_add(claims, indexes->pdata[i], file_has_mark(indexes->pdata[i], INDEX_MARK));
    claim_images(claims, case_folder, full_endings);
    claim_images(claims, case_folder, other_endings);
}

void pictures_claim(struct claims *claims, const char *pictures) {
    g_autoptr(GPtrArray) workloads = file_list(pictures, "");
    for (size_t i = 0; i < workloads->len; i++) {
        g_autoptr(GPtrArray) cases = file_list(workloads->pdata[i], "");
        for (size_t k = 0; k < cases->len; k++)
            pictures_claim_case(claims, cases->pdata[k]);
    }
}
