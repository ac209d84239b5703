/* A report's charts. For each, C writes charts/NAME.data, and the scripts in plots/ draw
 * NAME.svg, NAME.png and narrow/NAME.svg from it. */
#ifndef REPORT_CHARTS_H
#define REPORT_CHARTS_H

#include "report/contents.h"
#include "util/ownership.h"

#define CHARTS_FOLDER "charts"

/* Draws into the contents' folder, and fills in their charts. If that fails there are none, and
 * the error says why. */
bool charts_draw(struct contents *contents, GError **error);

void charts_claim(struct claims *claims, const char *folder);

char *charts_path(const char *folder, const char *name, const char *suffix);
char *charts_narrow_path(const char *folder, const char *name);

#endif
