/* Which files in a report's folder are an earlier report's, and which are the user's. */
#ifndef REPORT_FOLDER_H
#define REPORT_FOLDER_H

#include "util/ownership.h"

#define DEFAULT_REPORT "build/report"
#define PAGE_FILE "index.html"
#define SUMMARY_FILE "summary.md"
#define COMPARISON_FILE "comparison.json"
#define CSV_FILE "comparison.csv"
#define JUNIT_FILE "junit.xml"
#define BASE_FILE "base.json"
#define CANDIDATE_FILE "results.json"

enum report_parts {
    PART_PAGE = 1,     /* with its charts */
    PART_FORMS = 2,    /* the other files that give the verdict */
    PART_SIDES = 4,    /* the two results files */
    PART_EVIDENCE = 8, /* pictures and diffs, which are made while measuring */
    PARTS_WRITTEN = PART_PAGE | PART_FORMS | PART_SIDES,
    PARTS_ALL = PARTS_WRITTEN | PART_EVIDENCE,
};

/* Fails if one of these parts would replace a file that no report wrote. It changes nothing. */
bool report_folder_check(const char *folder, enum report_parts parts, GError **error);

/* Removes these parts of an earlier report, but for the files in `inputs`, which may be null. Then
 * fails as report_folder_check does, or if the folder cannot be written. So no earlier verdict
 * outlives a refusal. */
bool report_folder_clear(const char *folder, enum report_parts parts, char *const *inputs,
                         GError **error);

#endif
