#include "stereo.h"

#include <math.h>

void stereo_verify_shift(kg_run *run) {
    enum { MARGIN = 8 }; /* clear of the census window's and the median's borders */
    const struct stereo *stereo = kg_state(run);
    const uint8_t *disparity = kg_data(run, "disparity");
    for (int y = MARGIN; y < stereo->height - MARGIN; y++)
        for (int x = STEREO_TEXTURE_SHIFT + MARGIN; x < stereo->width - MARGIN; x++) {
            int found = disparity[y * stereo->width + x];
            kg_expect(run, found == STEREO_TEXTURE_SHIFT, "pixel (%d, %d): expected %d, actual %d",
                      x, y, STEREO_TEXTURE_SHIFT, found);
        }
}

/* Middlebury's Cones pair (Scharstein and Szeliski, CVPR 2003). The figures come from a separate
 * implementation of the same steps, and the percentages are rounded to one decimal. */
void stereo_verify_cones(kg_run *run) {
    const struct stereo *stereo = kg_state(run);
    const uint16_t *disparity = kg_data(run, "disparity");
    if (stereo->truth->width * stereo->truth->height != stereo_pixels(stereo))
        kg_reject(run, "%s differs in size from the pair", kg_string(run, "truth"));
    double sum = 0, known = 0, valid = 0, close = 0;
    for (size_t i = 0; i < stereo_pixels(stereo); i++) {
        double truth = stereo->truth->pixels[i] / 4.0;
        sum += disparity[i];
        known += truth > 0;
        valid += truth > 0 && disparity[i] > 0;
        close += truth > 0 && disparity[i] > 0 && fabs(disparity[i] - truth) <= 1;
    }
    kg_expect_near(run, "sum of the disparities", sum, stereo->subpixel ? 80476532 : 5027594, 0);
    if (!stereo->subpixel) {
        kg_expect_near(run, "percentage valid", 100 * valid / known, 90.2, 0.05);
        kg_expect_near(run, "percentage within a pixel", 100 * close / valid, 89.3, 0.05);
    }
}
