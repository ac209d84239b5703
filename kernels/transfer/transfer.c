/* Copies between host and device, and within the device. Rates are for one direction. */
#include "transfer.h"

static size_t declare_copy(kg_run *run, const char *from, enum kg_memory from_memory,
                           const char *to, enum kg_memory to_memory) {
    struct kg_buffer buffer = {.type = KG_U8, .count = kg_int(run, "bytes", 3, 1 << 30)};
    buffer.name = from, buffer.role = KG_INPUT, buffer.memory = from_memory;
    kg_declare(run, buffer);
    kg_fill_random(run, from, 0, UINT8_MAX);
    buffer.name = to, buffer.role = KG_OUTPUT, buffer.memory = to_memory;
    kg_declare(run, buffer);
    return buffer.count;
}

static void setup_round_trip(kg_run *run) {
    enum kg_memory host = kg_choice(run, "host", "pinned|pageable") ? KG_PAGEABLE : KG_PINNED;
    size_t bytes = declare_copy(run, "source", host, "copy", host);
    kg_need_memory(run, bytes);
    kg_rate(run, 2.0 * bytes, "B"); /* the directions take turns */
}

static void setup_latency(kg_run *run) {
    kg_cost(run, 2, "copy");
    setup_round_trip(run);
}

static void setup_bare(kg_run *run) {
    setup_round_trip(run);
    kg_scratch(run, "device", KG_U8, kg_count(run, "source"));
}

static void setup_duplex(kg_run *run) {
    declare_copy(run, "source", KG_PINNED, "copy", KG_DEVICE);
    kg_rate(run, declare_copy(run, "resident", KG_DEVICE, "fetched", KG_PINNED), "B");
}

static void setup_device(kg_run *run) {
    size_t bytes = declare_copy(run, "source", KG_DEVICE, "copy", KG_DEVICE);
    kg_rate(run, bytes, "B");
    kg_demand(run, 2.0 * bytes, 0);
}

static const struct kg_param params[] = {
    {"bytes", "16M", "bytes to send each way, from 3 to 1G", false},
    {"host", "pinned", "a round trip's host memory: pinned or pageable", false},
};

#define BUFFER(hook)                                                                               \
    .launch = (hook), .prepare = transfer_buffer_prepare, .reset = transfer_buffer_reset
#define ROUND_TRIP BUFFER(transfer_round_trip_launch), .flags = KG_SYNCHRONISES

static const struct kg_case cases[] = {
    {"pinned", "", ROUND_TRIP},
    {"pageable", "host=pageable bytes=8M", ROUND_TRIP},
    {"latency_4K", "bytes=4K", ROUND_TRIP, .setup = setup_latency},
    {"reallocating", "bytes=1M", BUFFER(transfer_reallocating_launch), .flags = KG_SYNCHRONISES},
    {"duplex", "bytes=8M", .launch = transfer_duplex_launch, .prepare = transfer_duplex_prepare,
     .setup = setup_duplex, .reference = transfer_duplex_reference,
     .flags = KG_HOST_BOUND | KG_NO_GRAPH},
    {"device_to_device", "bytes=128M", .launch = transfer_device_launch, .setup = setup_device,
     .flags = KG_NO_GRAPH},
    {"bare_pinned", "", .launch = transfer_bare_launch, .setup = setup_bare,
     .flags = KG_SYNCHRONISES | KG_PEER},
    {"allocates_only_on_resize", "", "host=pinned,pageable", BUFFER(transfer_resizing_launch),
     .setup = transfer_resizing_setup, .reference = transfer_resizing_reference,
     .verify = transfer_resizing_verify, .flags = KG_SYNCHRONISES | KG_KNOWN_ANSWER},
};

static const struct kg_workload transfer = {
    .name = "transfer",
    .summary = "Uploads and downloads: pinned, pageable, reallocating and both ways at once",
    .setup = setup_round_trip,
    .reference = transfer_reference,
    KG_CASES(cases),
    KG_PARAMS(params),
    .cpu_size = "bytes=4M",
    .small_size = "bytes=100003",
    .state_size = sizeof(struct transfer),
};
KG_MODULE(&transfer);
