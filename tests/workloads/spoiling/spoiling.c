/* Cases that spoil their process, as tests/spoilable_backend.c sees it. Each logs where it ran. */
#include <kernelgate.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { VALUES = 50000 };

static void setup(kg_run *run) {
    static int64_t total_wear;
    total_wear += kg_int(run, "wear", 0, 2);
    if (total_wear >= 2)
        setenv("SPOILT", "yes", 1);
    FILE *log = fopen("order.log", "a");
    if (log) {
        fprintf(log, "%d %s\n", getpid(), kg_string(run, "letter"));
        fclose(log);
    }
    kg_output(run, "noise", KG_U32, VALUES, 0, 0);
}

static void reference(kg_run *run) {
    uint32_t *noise = kg_data(run, "noise");
    for (size_t i = 0; i < VALUES; i++)
        noise[i] = (uint32_t)kg_random(1, i);
}

static const struct kg_case cases[] = {
    {"whole", .set = "letter=X wear=2"},      {"half", .set = "letter=a wear=1"},
    {"other_half", .set = "letter=b wear=1"}, {"other_whole", .set = "letter=Y wear=2"},
    {"harmless", .set = "letter=c wear=0"},
};

static const struct kg_workload spoiling = {
    .name = "spoiling",
    .setup = setup,
    .reference = reference,
    KG_CASES(cases),
};
KG_MODULE(&spoiling);
