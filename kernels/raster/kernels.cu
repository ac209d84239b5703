/* Transform, cull and depth test. Bound by vertex traffic and by 64-bit atomics in L2.
 *
 * Each vertex is projected once. In the plain path a triangle's thread then tests its whole
 * bounding box with 64-bit products. The binned path sorts by size. A small triangle stays with its
 * thread, which steps 32-bit edge functions by addition. A large one is queued, and shared among as
 * many warps as the queue's length leaves free. */
#include "frame.cuh"

enum { THREADS = 256, WARP = 32, TILE_WIDTH = 8, TILE_HEIGHT = WARP / TILE_WIDTH };
enum { SMALL_EXTENT = 12 * RASTER_SUBPIXELS, LARGE_BLOCKS_PER_SM = 4 };

struct triangle {
    raster_vertex corners[3];     /* anticlockwise */
    int left, right, top, bottom; /* the pixels whose centres it might cover */
    float inverse_area;
    uint32_t number;
    bool back;
};

__global__ void __launch_bounds__(THREADS)
    raster_project_kernel(const __grid_constant__ frame frame) {
    const raster_scene &scene = frame.scene;
    const unsigned thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread < scene.copies * scene.mesh_vertices)
        frame.projected[thread] =
            raster_project(&scene, frame.positions + 3 * thread,
                           frame.offsets + 3 * (thread / scene.mesh_vertices));
    for (int pixel = thread; pixel < scene.width * scene.height; pixel += gridDim.x * THREADS)
        frame.cells[pixel] = scene.mode == RASTER_HITS ? 0 : RASTER_BACKGROUND;
    if (thread == 0)
        frame.queue[0] = 0;
}

static __device__ __forceinline__ void pixel_span(int a, int b, int c, int pixels, int &first,
                                                  int &last) {
    static_assert(RASTER_SUBPIXELS == 1 << 8, "the shifts divide by it, rounding down");
    first = max((min(a, min(b, c)) + RASTER_SUBPIXELS / 2 - 1) >> 8, 0);
    last = min((max(a, max(b, c)) - RASTER_SUBPIXELS / 2) >> 8, pixels - 1);
}

/* Returns false if the triangle is culled. */
template <bool HITS>
static __device__ __forceinline__ bool assemble(const frame &frame, uint32_t number,
                                                triangle &triangle) {
    uint32_t vertices[3];
    find_vertices(frame, number, vertices);
    const raster_vertex a = load_vertex(frame, vertices[0]), b = load_vertex(frame, vertices[1]),
                        c = load_vertex(frame, vertices[2]), given[] = {a, b, c};
    const int64_t area = weight_at<int64_t>(given, 2, c.x, c.y);
    triangle.back = HITS && area < 0;
    triangle.corners[0] = a;
    triangle.corners[1] = triangle.back ? c : b;
    triangle.corners[2] = triangle.back ? b : c;
    triangle.inverse_area = 1 / (float)area;
    triangle.number = number;
    pixel_span(a.x, b.x, c.x, frame.scene.width, triangle.left, triangle.right);
    pixel_span(a.y, b.y, c.y, frame.scene.height, triangle.top, triangle.bottom);
    return (area > 0 || triangle.back) && min(a.inverse_w, min(b.inverse_w, c.inverse_w)) > 0 &&
           triangle.left <= triangle.right && triangle.top <= triangle.bottom;
}

/* The least weight that counts as inside: 0 on a top or left edge, otherwise 1. */
static __device__ __forceinline__ int least_weight(const triangle &triangle, int corner) {
    const raster_vertex &from = triangle.corners[(corner + 1) % 3],
                        &to = triangle.corners[(corner + 2) % 3];
    return to.y == from.y ? to.x > from.x : to.y < from.y;
}

template <bool HITS>
static __device__ __forceinline__ void add_fragment(const frame &frame, const triangle &triangle,
                                                    int pixel, float weight_1, float weight_2) {
    if (HITS)
        atomicAdd(&frame.cells[pixel], triangle.back ? 1ULL << 32 : 1);
    else
        atomicMin(&frame.cells[pixel], raster_key(triangle.corners, weight_1, weight_2,
                                                  triangle.inverse_area, triangle.number));
}

template <bool HITS>
static __device__ __forceinline__ void draw_pixel(const frame &frame, const triangle &triangle,
                                                  int x, int y) {
    int64_t weights[3];
    bool inside = true;
    for (int corner = 0; corner < 3; corner++) {
        weights[corner] =
            weight_at<int64_t>(triangle.corners, corner, pixel_centre(x), pixel_centre(y));
        inside &= weights[corner] >= least_weight(triangle, corner);
    }
    if (inside)
        add_fragment<HITS>(frame, triangle, y * frame.scene.width + x, weights[1], weights[2]);
}

template <bool HITS>
__global__ void __launch_bounds__(THREADS)
    raster_plain_kernel(const __grid_constant__ frame frame) {
    const uint32_t number = blockIdx.x * THREADS + threadIdx.x;
    triangle triangle;
    if (number >= frame.scene.copies * frame.scene.mesh_triangles ||
        !assemble<HITS>(frame, number, triangle))
        return;
    for (int y = triangle.top; y <= triangle.bottom; y++)
        for (int x = triangle.left; x <= triangle.right; x++)
            draw_pixel<HITS>(frame, triangle, x, y);
}

static __device__ __forceinline__ bool is_small(const triangle &triangle) {
    const raster_vertex &a = triangle.corners[0], &b = triangle.corners[1],
                        &c = triangle.corners[2];
    return max(a.x, max(b.x, c.x)) - min(a.x, min(b.x, c.x)) <= SMALL_EXTENT &&
           max(a.y, max(b.y, c.y)) - min(a.y, min(b.y, c.y)) <= SMALL_EXTENT;
}

/* With a single loop a warp waits for its largest box, not for its widest and its tallest. */
template <bool HITS>
static __device__ __forceinline__ void draw_small(const frame &frame, const triangle &triangle) {
    const int last_column = triangle.right - triangle.left;
    int least[3], margins[3], across[3], to_next_row[3];
    for (int corner = 0; corner < 3; corner++) {
        const raster_vertex &from = triangle.corners[(corner + 1) % 3],
                            &to = triangle.corners[(corner + 2) % 3];
        least[corner] = least_weight(triangle, corner);
        margins[corner] = weight_at<int>(triangle.corners, corner, pixel_centre(triangle.left),
                                         pixel_centre(triangle.top)) -
                          least[corner];
        across[corner] = RASTER_SUBPIXELS * (to.y - from.y);
        to_next_row[corner] = RASTER_SUBPIXELS * (from.x - to.x) - last_column * across[corner];
    }
    int pixel = triangle.top * frame.scene.width + triangle.left, row_end = pixel + last_column;
    const int last_pixel = triangle.bottom * frame.scene.width + triangle.right;
    while (pixel <= last_pixel) {
        if ((margins[0] | margins[1] | margins[2]) >= 0)
            add_fragment<HITS>(frame, triangle, pixel, margins[1] + least[1],
                               margins[2] + least[2]);
        const bool wraps = pixel == row_end;
        for (int corner = 0; corner < 3; corner++)
            margins[corner] += wraps ? to_next_row[corner] : across[corner];
        pixel += wraps ? frame.scene.width - last_column : 1;
        row_end += wraps ? frame.scene.width : 0;
    }
}

template <bool HITS>
__global__ void __launch_bounds__(THREADS)
    raster_small_kernel(const __grid_constant__ frame frame) {
    const uint32_t number = blockIdx.x * THREADS + threadIdx.x;
    triangle triangle;
    if (number >= frame.scene.copies * frame.scene.mesh_triangles ||
        !assemble<HITS>(frame, number, triangle))
        return;
    if (is_small(triangle))
        draw_small<HITS>(frame, triangle);
    else
        frame.queue[1 + atomicAdd(frame.queue, 1)] = number;
}

/* A job is every so-manyth tile of one triangle's box. */
template <bool HITS>
__global__ void __launch_bounds__(THREADS)
    raster_large_kernel(const __grid_constant__ frame frame) {
    const unsigned queued = frame.queue[0], warps = gridDim.x * THREADS / WARP,
                   lane = threadIdx.x % WARP;
    if (queued == 0)
        return;
    const unsigned shares = max(warps / queued, 1U);
    for (unsigned job = (blockIdx.x * THREADS + threadIdx.x) / WARP; job < queued * shares;
         job += warps) {
        triangle triangle;
        assemble<HITS>(frame, frame.queue[1 + job / shares], triangle);
        const unsigned columns = (triangle.right - triangle.left) / TILE_WIDTH + 1;
        const unsigned rows = (triangle.bottom - triangle.top) / TILE_HEIGHT + 1;
        for (unsigned tile = job % shares; tile < columns * rows; tile += shares) {
            const int x = triangle.left + tile % columns * TILE_WIDTH + lane % TILE_WIDTH;
            const int y = triangle.top + tile / columns * TILE_HEIGHT + lane / TILE_WIDTH;
            if (x <= triangle.right && y <= triangle.bottom)
                draw_pixel<HITS>(frame, triangle, x, y);
        }
    }
}

template <bool HITS> static void draw_binned(kg_run *run, const frame &frame) {
    unsigned blocks = kg_blocks(kg_count(run, "triangles") / 3, THREADS);
    raster_small_kernel<HITS><<<blocks, THREADS, 0, kg_stream(run)>>>(frame);
    blocks = LARGE_BLOCKS_PER_SM * kg_device_info(run)->multiprocessors;
    raster_large_kernel<HITS><<<blocks, THREADS, 0, kg_stream(run)>>>(frame);
}

template <bool HITS> static void draw_plain(kg_run *run, const frame &frame) {
    unsigned blocks = kg_blocks(kg_count(run, "triangles") / 3, THREADS);
    raster_plain_kernel<HITS><<<blocks, THREADS, 0, kg_stream(run)>>>(frame);
}

static frame frame_of(kg_run *run) {
    const raster_scene &scene = *KG_STATE_OF(raster_scene, run);
    const bool hits = scene.mode == RASTER_HITS;
    /* Exact below 2^30 (Granlund and Montgomery, 1994). */
    const uint32_t shift = 30 + 32 - __builtin_clz(scene.mesh_triangles);
    return {scene,
            KG_DATA(float, run, "positions"),
            KG_DATA(float, run, "normals"),
            KG_DATA(float, run, "offsets"),
            KG_DATA(uint32_t, run, "triangles"),
            KG_DATA(raster_vertex, run, "projected"),
            KG_DATA(uint32_t, run, "queue"),
            KG_DATA(unsigned long long, run, hits ? "hits" : "nearest"),
            hits ? NULL : KG_DATA(uchar4, run, "image"),
            (uint32_t)(((1ULL << shift) - 1) / scene.mesh_triangles + 1),
            shift};
}

typedef void draw_stage(kg_run *, const frame &);

static void render(kg_run *run, draw_stage *keep_nearest, draw_stage *count_hits) {
    const frame frame = frame_of(run);
    const size_t pixels = (size_t)frame.scene.width * frame.scene.height;
    const unsigned blocks = kg_blocks(max(kg_count(run, "positions") / 3, pixels / 8), THREADS);
    kg_phase(run, "transform");
    raster_project_kernel<<<blocks, THREADS, 0, kg_stream(run)>>>(frame);
    kg_phase(run, "rasterize");
    if (frame.scene.mode == RASTER_HITS)
        return count_hits(run, frame);
    keep_nearest(run, frame);
    kg_phase(run, "shade");
    raster_shade(run, frame);
}

void raster_plain_launch(kg_run *run) {
    render(run, draw_plain<false>, draw_plain<true>);
}

void raster_binned_launch(kg_run *run) {
    render(run, draw_binned<false>, draw_binned<true>);
}
