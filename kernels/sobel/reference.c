#include "sobel.h"

struct pictures {
    struct sobel sobel;
    const void *image;
    void *edges;
};

static bool is_edge(const struct sobel *sobel, const void *image, int x, int y) {
    if (x == 0 || y == 0 || x == sobel->width - 1 || y == sobel->height - 1)
        return false;
    int gx = 0, gy = 0;
    for (int offset = -1; offset <= 1; offset++) {
        int weight = offset == 0 ? 2 : 1;
        gx += weight * (sobel_get(sobel, image, x + 1, y + offset) -
                        sobel_get(sobel, image, x - 1, y + offset));
        gy += weight * (sobel_get(sobel, image, x + offset, y - 1) -
                        sobel_get(sobel, image, x + offset, y + 1));
    }
    return gx * gx + gy * gy > sobel->threshold;
}

static void mark_rows(void *data, size_t begin, size_t end) {
    const struct pictures pictures = *(const struct pictures *)data;
    const struct sobel *sobel = &pictures.sobel;
    for (size_t y = begin; y < end; y++)
        for (int x = 0; x < sobel->width; x++)
            sobel_set(sobel, pictures.edges, x, y,
                      is_edge(sobel, pictures.image, x, y) ? SOBEL_EDGE : 0);
}

void sobel_reference(kg_run *run) {
    struct pictures pictures = {*KG_STATE_OF(struct sobel, run), kg_data(run, "image"),
                                kg_data(run, "edges")};
    kg_parallel_for(run, pictures.sobel.height, mark_rows, &pictures);
}
