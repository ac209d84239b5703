#include "report/folder.h"

#include "explain/assembly.h"
#include "report/charts.h"
#include "report/pictures.h"
#include "report/timelines.h"
#include "store/results.h"
#include "util/files.h"

/* The Makefiles' forget-verdict knows the same marks, since it must work when nothing builds. */
static const struct form {
    const char *file, *mark;
    enum report_parts part;
} forms[] = {
    {PAGE_FILE, "\n(<title>kernelgate report</title>|<meta name=generator content=kernelgate>)\n",
     PART_PAGE},
    {SUMMARY_FILE, "(^|\n)[^ ]+ \\*\\*kernelgate\\*\\* ", PART_FORMS},
    {COMPARISON_FILE, "^\\{\\s*\"exit_status\": \\d,\\s*\"summary\": ", PART_FORMS},
    {JUNIT_FILE, "\n <testsuite name=\"kernelgate\" ", PART_FORMS},
    {CSV_FILE, "^name,verdict,change,change_low,", PART_FORMS},
};

/* A form or two may be output of `compare` that the user saved, and results may be those of `run`.
 * They are a report's only in the company of its other files. */
enum { LEAST_FORMS = 3 };

static void claim_files(struct claims *claims, const char *folder, enum report_parts parts) {
    bool is_marked[G_N_ELEMENTS(forms)];
    int marked = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path = g_build_filename(folder, forms[i].file, NULL);
        marked += is_marked[i] = file_has_mark(path, forms[i].mark);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path = g_build_filename(folder, forms[i].file, NULL);
        if (parts & forms[i].part)
            claims_add(claims, path,
                       is_marked[i] && (marked >= LEAST_FORMS || forms[i].part == PART_PAGE));
    }
    const char *const sides[] = {BASE_FILE, CANDIDATE_FILE};
    for (size_t i = 0; parts & PART_SIDES && i < G_N_ELEMENTS(sides); i++) {
        g_autofree char *path = g_build_filename(folder, sides[i], NULL);
        claims_add(claims, path, marked >= LEAST_FORMS && file_has_mark(path, RESULTS_MARK));
    }
}

static struct claims claim_parts(const char *folder, enum report_parts parts) {
    struct claims claims = claims_new();
    claim_files(&claims, folder, parts);
    if (parts & PART_PAGE) {
        charts_claim(&claims, folder);
        timelines_claim(&claims, folder);
    }
    if (parts & PART_EVIDENCE) {
        g_autofree char *pictures = g_build_filename(folder, PICTURES_FOLDER, NULL);
        pictures_claim(&claims, pictures);
        assembly_claim_diffs(&claims, folder);
    }
    return claims;
}

static bool check_named(const char *folder, GError **error) {
    return *folder || FAIL(error, "--output: name a folder");
}

bool report_folder_check(const char *folder, enum report_parts parts, GError **error) {
    if (!check_named(folder, error))
        return false;
    g_auto(Claims) claims = claim_parts(folder, parts);
    return claims_check(&claims, error);
}

bool report_folder_clear(const char *folder, enum report_parts parts, char *const *inputs,
                         GError **error) {
    if (!check_named(folder, error))
        return false;
    g_auto(Claims) claims = claim_parts(folder, parts);
    for (; inputs && *inputs; inputs++)
        for (size_t i = claims.own->len; i--;)
            if (file_is_same(*inputs, claims.own->pdata[i]))
                g_ptr_array_remove_index(claims.own, i);
    claims_remove(&claims, folder);
    g_autofree char *trial = g_build_filename(folder, PAGE_FILE, NULL);
    return claims_check(&claims, error) && file_check_writable(trial, error);
}
