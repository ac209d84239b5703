/* The transfer function: piecewise linear curves of colour and opacity, sampled into a table. */
#include "volume.h"

struct knot {
    double at, values[3];
};

static const struct knot colours[] = {
    {0, {0.1, 0.1, 0.3}}, {0.25, {0.2, 0.6, 1}}, {0.45, {0.1, 0.2, 0.4}}, {0.55, {1, 0.9, 0.5}},
    {0.6, {1, 0.6, 0.2}}, {0.8, {1, 0.6, 0.2}},  {0.88, {0.5, 0.1, 0.1}}, {1, {0.3, 0.1, 0.1}},
};

static const struct knot edited_colours[] = {
    {0, {0.3, 0.1, 0.3}},
    {0.3, {1, 0.3, 0.8}},
    {0.6, {0.2, 1, 0.6}},
    {1, {0.1, 0.2, 0.3}},
};

/* As a share of the peak. A haze fills the gaps, so that every sample needs all of its fetches. */
static const struct knot opacities[] = {
    {0, {0.02}}, {0.19, {0.02}}, {0.25, {0.5}},  {0.31, {0.02}}, {0.52, {0.02}},
    {0.6, {1}},  {0.8, {1}},     {0.88, {0.02}}, {1, {0.02}},
};

/* Every curve has knots at 0 and 1. */
static double curve_at(const struct knot *knot, int entry, int channel) {
    double at = (double)entry / (VOLUME_ENTRIES - 1);
    while (knot[1].at < at)
        knot++;
    double share = (at - knot[0].at) / (knot[1].at - knot[0].at);
    return (1 - share) * knot[0].values[channel] + share * knot[1].values[channel];
}

static void paint(struct volume_table *table, const struct knot *curve) {
    for (int entry = 0; entry < VOLUME_ENTRIES; entry++)
        for (int channel = 0; channel < 3; channel++)
            table->entries[entry][channel] = curve_at(curve, entry, channel);
}

void volume_fill_table(struct volume_table *table, double peak_opacity) {
    paint(table, colours);
    for (int entry = 0; entry < VOLUME_ENTRIES; entry++)
        table->entries[entry][3] = peak_opacity * curve_at(opacities, entry, 0);
}

void volume_edit_table(struct volume_table *table) {
    paint(table, edited_colours);
}
