/* Stands in for the CUDA back end: the CPU's, under a GPU's name. */
#include "worker/backend.h"

#include <stdio.h>
#include <stdlib.h>

static const char *identify(int index, struct device_description *description) {
    cpu_backend.identify(index, description);
    description->info.is_gpu = true;
    snprintf(description->name, sizeof description->name, "Fake GPU");
    snprintf(description->uuid, sizeof description->uuid, "fake-%s-%s", getenv("FAKE_CARD"),
             getenv("FAKE_OWNER"));
    return NULL;
}

const struct backend *cuda_backend(void) {
    static struct backend table;
    table = cpu_backend;
    table.identify = identify;
    return &table;
}
