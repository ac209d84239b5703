/* y = 2x, going wrong in the way that --set fault=NAME asks for, between two healthy cases. */
#include "faults.h"

#include <signal.h>
#include <unistd.h>

void faults_on_host(enum fault fault) {
    if (fault == SEGFAULT) {
        signal(SIGSEGV, SIG_DFL); /* or AddressSanitizer would report it */
        raise(SIGSEGV);
    }
    if (fault == EXITS)
        _exit(0);
}

static void setup(kg_run *run) {
    kg_input(run, "x", KG_F32, FAULT_VALUES);
    kg_fill_random(run, "x", 0, 1);
    kg_output(run, "y", KG_F32, FAULT_VALUES, 0, 0);
}

static void setup_faulty(kg_run *run) {
    setup(run);
    if (fault_of(run) == TOO_LARGE)
        kg_scratch(run, "petabyte", KG_U8, (size_t)1 << 50);
    if (fault_of(run) == OUT_OF_MEMORY && !kg_device_info(run)->is_gpu)
        kg_alloc(run, SIZE_MAX / 2, 4);
}

static void reference(kg_run *run) {
    for (int i = 0; i < FAULT_VALUES; i++)
        KG_DATA(float, run, "y")[i] = KG_DATA(float, run, "x")[i] + KG_DATA(float, run, "x")[i];
}

static void faulty_cpu(kg_run *run) {
    enum fault fault = fault_of(run);
    faults_on_host(fault);
    for (int i = 0; fault != NEVER_RUNS && i < FAULT_VALUES; i++)
        faulty_double(kg_data(run, "x"), kg_data(run, "y"), i, fault);
}

#define HEALTHY .launch = faults_launch
#define FAULTY                                                                                     \
    .set = "fault=none", .setup = setup_faulty, .prepare = faults_prepare,                         \
    .launch = faults_launch, .cpu = faulty_cpu

static const struct kg_case cases[] = {
    {"before", HEALTHY},
    {"faulty", FAULTY},
    {"faulty_no_graph", FAULTY, .flags = KG_NO_GRAPH},
    {"after", HEALTHY},
};

static const struct kg_workload faults = {
    .name = "faults",
    .setup = setup,
    .reference = reference,
    KG_CASES(cases),
    .state_size = sizeof(struct faults_state),
};
KG_MODULE(&faults);
