/* A stored output as the reference: set .reference = load_expected.
 *
 * A file holds raw elements in the host's byte order, from a program that you trust. Generated
 * inputs are seeded, so they are the same in every run. `kernelgate check --dump DIR` writes each
 * buffer in that form, as DIR/WORKLOAD/CASE/NAME.bin. Store one for each size, and for --small. */
#include <kernelgate.h>
#include <stdio.h>

static void load_expected(kg_run *run) {
    char path[64];
    snprintf(path, sizeof path, "expected/%zu.bin", kg_count(run, "y"));
    kg_load(run, "y", path);
}
