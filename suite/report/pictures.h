/* The pictures of wrong outputs that workers leave in a report folder. */
#ifndef REPORT_PICTURES_H
#define REPORT_PICTURES_H

#include "judge/comparison.h"
#include "util/ownership.h"

#define PICTURES_FOLDER "pictures"
#define PICTURE_INDEX "-crop.json"

/* The path of each one's PICTURE_INDEX; none unless the case's message mentions them. */
GPtrArray *pictures_of_case(const char *folder, const struct judged_case *judged);

/* A message with its pictures' path from the report's folder on, which holds wherever that is
 * copied to. The caller frees it. */
char *pictures_from_report(const char *message);

/* Where a case's pictures and dumps go, below the folder that the workers are given. */
char *pictures_case_folder(const char *pictures, const char *name);

void pictures_claim(struct claims *claims, const char *pictures);
void pictures_claim_case(struct claims *claims, const char *case_folder);

#endif
