/* A case's measurements as people read them. Each returns new text, or null if there is none. */
#ifndef REPORT_FIGURES_H
#define REPORT_FIGURES_H

#include "judge/comparison.h"

/* The median over its rounds, which must have the measure. */
struct estimate case_estimate(const struct case_result *result, enum measure measure);

/* Then figures_interval ends in the footnote's star. */
bool figures_is_range(const struct case_result *result, enum measure measure);
#define RANGE_FOOTNOTE "* The range of the rounds: they are too few for a 95% interval."

/* "53.79 µs", and "[53.76, 53.82]" in that unit. The case may be null. */
char *figures_value(const struct case_result *result, enum measure measure);
char *figures_interval(const struct case_result *result, enum measure measure);
char *figures_throughput(const struct case_result *result); /* "3.18 TB/s", "4.1 ns/instance" */
/* Its phases and the values that it measured itself: "upload 160.2 µs, compute 34.10 µs". */
char *figures_details(const struct case_result *result);

/* How a verdict is coloured. plots/style.gp has a colour for each, in this order. */
enum tone { TONE_PLAIN, TONE_GOOD, TONE_DOUBT, TONE_BAD, TONES };
enum tone figures_tone(const struct judged_case *judged);

const char *figures_basis(const struct judged_case *judged); /* null if it was not compared */
char *figures_factor(double ratio);                          /* "1.42×" */
char *figures_verdict(const struct judged_case *judged);     /* "larger (memory, allowed)" */
char *figures_change(const struct judged_case *judged);      /* "+3.10% [+2.80%, +3.40%]" */
char *figures_comparison(const struct judged_case *judged);  /* "1.0 µs → 1.1 µs, " and that */
/* "1.0 µs → 1.1 µs", after the measure's name unless that is `time`. */
char *figures_before_and_after(const struct judged_case *judged,
                               const struct judged_measure *weighed, const char *arrow);
/* "its margin is 10%", for a case that is `same` though it moved visibly. */
char *figures_surprise(const struct judged_case *judged);

/* Of one of a case's measures. Its change is an amount, as for a count, or else a share, which is
 * an estimate unless the rounds of each side agree. */
bool figures_is_amount(const struct judged_case *judged, const struct judged_measure *weighed);
bool figures_is_estimate(const struct judged_case *judged, const struct judged_measure *weighed);
/* "+3.10%" or "+3"; "[+2.80%, +3.40%]"; and "1%". */
char *figures_change_size(const struct judged_case *judged, const struct judged_measure *weighed);
char *figures_change_interval(const struct judged_case *judged,
                              const struct judged_measure *weighed);
char *figures_margin(const struct judged_case *judged, const struct judged_measure *weighed);

#endif
