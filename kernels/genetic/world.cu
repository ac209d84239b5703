/* The order of a run's steps, and its transfers, whichever kernels breed. */
#include "device.cuh"

world genetic_find_world(kg_run *run) {
    world w = {};
    w.ga = *KG_STATE_OF(genetic, run);
    w.fitness = KG_DATA(float, run, "fitness");
    w.champions = KG_DATA(float, run, "champions");
    w.records = KG_DATA(float, run, "records");
    w.emigrants = KG_DATA(float, run, "emigrants");
    w.mates = KG_DATA(uint32_t, run, "mates");
    w.vacancies = KG_DATA(uint32_t, run, "vacancies");
    w.partners = KG_DATA(uint32_t, run, "partners");
    return w;
}

static void transfer(kg_run *run, const char *phase, float *to, const float *from) {
    kg_phase(run, phase);
    KG_CUDA(run, cudaMemcpyAsync(to, from, kg_count(run, "population") * sizeof *to,
                                 cudaMemcpyDefault, kg_stream(run)));
}

float *genetic_upload(kg_run *run, float *room) {
    float *population = KG_DATA(float, run, "population");
    if (!KG_STATE_OF(genetic, run)->transfers)
        return population;
    transfer(run, "upload", room, population);
    return room;
}

void genetic_download(kg_run *run, const float *evolved) {
    if (KG_STATE_OF(genetic, run)->transfers)
        transfer(run, "download", KG_DATA(float, run, "evolved"), evolved);
}

void genetic_evolve(kg_run *run, world &w, void (*breed)(kg_run *, world &)) {
    genetic_update_records(w, 0, kg_stream(run));
    for (; w.generation < w.ga.generations; w.generation++) {
        genetic_select(w, kg_stream(run));
        breed(run, w);
        genetic_update_records(w, w.generation + 1, kg_stream(run));
        if (genetic_migrates(&w.ga, w.generation))
            genetic_migrate(w, kg_stream(run));
    }
}
