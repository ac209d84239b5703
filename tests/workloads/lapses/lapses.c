/* y = 2x, in ways that a check of one launch on fixed inputs cannot tell apart. */
#include "lapses.h"

#include <string.h>
#include <unistd.h>

static void setup(kg_run *run) {
    static const enum kg_role roles[] = {KG_OUTPUT, KG_OBSERVED, KG_SCRATCH};
    struct lapses_state *state = kg_state(run);
    state->habits =
        (struct habits){(enum lapse)kg_choice(run, "lapse", LAPSE_NAMES),
                        (float)kg_real(run, "bias", 0, 1), (float)kg_real(run, "jitter", 0, 1),
                        (unsigned)kg_int(run, "first_lapse", 0, LAPSE_PERIOD - 1)};
    state->wait_us = (unsigned)kg_int(run, "wait_us", 0, 100000);
    kg_input(run, "x", KG_F32, LAPSE_VALUES);
    kg_fill_random(run, "x", 1, 2);
    kg_declare(run, (struct kg_buffer){.name = "y",
                                       .role = KG_OUTPUT,
                                       .type = KG_F32,
                                       .count = LAPSE_VALUES,
                                       .absolute = kg_real(run, "tolerance", 0, 1),
                                       .memory = kg_choice(run, "pinned", "no|yes") ? KG_PINNED
                                                                                    : KG_DEVICE});
    kg_declare_plain(run, "copy", roles[kg_choice(run, "copy", "output|observed|scratch")], KG_F32,
                     LAPSE_VALUES, 0, 0);
    if (state->habits.lapse == USES_COPY)
        memcpy(state->on_host.x, kg_data(run, "x"), sizeof state->on_host.x);
}

static void reference(kg_run *run) {
    const float *x = kg_data(run, "x");
    for (int i = 0; i < LAPSE_VALUES; i++) {
        KG_DATA(float, run, "y")[i] = x[i] + x[i];
        KG_DATA(float, run, "copy")[i] = x[i];
    }
}

static void verify(kg_run *run) {
    kg_expect_near(run, "copy[0]", KG_DATA(float, run, "copy")[0], KG_DATA(float, run, "x")[0], 0);
}

static void on_host(kg_run *run) {
    struct lapses_state *state = kg_state(run);
    const float *x = kg_data(run, "x");
    float *y = kg_data(run, "y"), *copy = kg_data(run, "copy");
    for (int i = 0; i < LAPSE_VALUES; i++)
        lapsing_double(x, y, copy, i, state->habits, &state->on_host);
    if (state->wait_us)
        usleep(state->wait_us);
}

static const struct kg_param params[] = {
    {"lapse", "none", LAPSE_NAMES, true},
    {"first_lapse", "6", "The launch, counted from 0, that lapses first", true},
    {"wait_us", "0", "Added to each launch on the host", true},
    {"bias", "0", "Added to every element", true},
    {"jitter", "0", "The most that an element varies between launches", true},
    {"tolerance", "0.01", "Absolute", true},
    {"copy", "output", "The second buffer's role", true},
    {"pinned", "no", "Whether y is in pinned memory", true},
};

#define ON_BOTH .prepare = lapses_prepare, .cpu = on_host

static const struct kg_case cases[] = {
    {"double", .launch = lapses_launch, ON_BOTH},
    {"fake_gpu", .launch = on_host, .cpu = on_host},
    {"default_stream", .launch = lapses_launch_on_default_stream, ON_BOTH,
     .flags = KG_DEFAULT_STREAM},
    {"default_stream_unflagged", .launch = lapses_launch_on_default_stream, ON_BOTH},
    {"default_stream_no_graph", .launch = lapses_launch_on_default_stream, ON_BOTH,
     .flags = KG_NO_GRAPH},
    {"default_stream_waits", .launch = lapses_launch_and_wait, ON_BOTH, .flags = KG_DEFAULT_STREAM},
    {"default_stream_may_wait", .launch = lapses_launch_and_wait, ON_BOTH,
     .flags = KG_DEFAULT_STREAM | KG_SYNCHRONISES},
};

static const struct kg_workload lapses = {
    .name = "lapses",
    .setup = setup,
    .reference = reference,
    .verify = verify,
    KG_CASES(cases),
    KG_PARAMS(params),
    .state_size = sizeof(struct lapses_state),
};
KG_MODULE(&lapses);
