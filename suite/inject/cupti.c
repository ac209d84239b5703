/* Finds CUPTI. */
#include "inject/parts.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHOICE_VARIABLE "KERNELGATE_CUPTI"
#define REMEDY                                                                                     \
    "install kernelgate[cu12] or kernelgate[cu13] with pip, or the toolkit's CUPTI, or "           \
    "set " CHOICE_VARIABLE " to a libcupti.so"

struct cupti cupti;
static char complaint[1024];

static int note_if_cupti(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (!strstr(library->dlpi_name, "/libcupti.so") && !strstr(library->dlpi_name, "/libcupti-"))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* A program that brings its own, as PyTorch does, must not get a second. */
static void *open_library(void) {
    static const char *const usual[] = {"libcupti.so", "libcupti.so.13", "libcupti.so.12"};
    const char *path = getenv(CHOICE_VARIABLE);
    dl_iterate_phdr(note_if_cupti, (void *)&path);
    if (path && *path)
        return dlopen(path, RTLD_NOW);
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof usual / sizeof *usual; i++)
        library = dlopen(usual[i], RTLD_NOW);
    path = getenv(SPARE_CUPTI_VARIABLE);
    return library || !path ? library : dlopen(path, RTLD_NOW);
}

#define FIND(field, name) (cupti.field = dlsym(library, name))

static bool find_functions(void *library) {
    return FIND(version, "cuptiGetVersion") && FIND(describe, "cuptiGetResultString") &&
           FIND(subscribe, "cuptiSubscribe") && FIND(name_event, "cuptiGetCallbackName") &&
           FIND(enable_event, "cuptiEnableCallback") &&
           FIND(set_buffers, "cuptiActivityRegisterCallbacks") &&
           FIND(enable_records, "cuptiActivityEnable") &&
           FIND(next_record, "cuptiActivityGetNextRecord") &&
           FIND(count_dropped, "cuptiActivityGetNumDroppedRecords") &&
           FIND(flush, "cuptiActivityFlushAll") && FIND(now, "cuptiGetTimestamp");
}

const char *cupti_load(void) {
    void *library = open_library();
    uint32_t version = 0;
    if (!library || !find_functions(library))
        snprintf(complaint, sizeof complaint, "CUPTI cannot be loaded (%s); " REMEDY, dlerror());
    else if (cupti.version(&version) || version < OLDEST_CUPTI || version >= FIRST_UNKNOWN_CUPTI)
        snprintf(complaint, sizeof complaint,
                 "its CUPTI has API version %u, and kernelgate reads those of CUDA 12 and 13; "
                 "use one of them, or upgrade kernelgate",
                 version);
    return *complaint ? complaint : NULL;
}

const char *cupti_explain(int status) {
    const char *text = "an unknown error";
    if (status == 0)
        return NULL;
    if (status == CUPTI_HAS_SUBSCRIBER)
        return "another profiler is attached to it, and a process can have only one; run it "
               "without Nsight, a debugger, a sanitizer or its own profiler";
    cupti.describe(status, &text);
    snprintf(complaint, sizeof complaint,
             "CUPTI would not start (%s); set " CHOICE_VARIABLE
             " to a libcupti.so that suits this driver and GPU",
             text);
    return complaint;
}
