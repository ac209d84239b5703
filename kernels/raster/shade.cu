/* Shades each pixel once, after the depth test. Bound by three dependent gathers: key, indices,
 * vertices. A warp takes an 8 by 4 tile, whose pixels share triangles and so cache lines. A pixel's
 * position follows from its ray and its distance, so the vertices' are not read again. */
#include "frame.cuh"

enum { TILE_WIDTH = 8, TILE_HEIGHT = 16, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT };

static __device__ __forceinline__ float dot(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Finite for a zero vector too. */
static __device__ __forceinline__ float inverse_length(const float vector[3]) {
    float result; /* rsqrtf would test for subnormals */
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(fmaxf(dot(vector, vector), 1e-36F)));
    return result;
}

/* Returns the distance in front of the eye. */
static __device__ __forceinline__ float perspective_weights(const frame &frame,
                                                            const uint32_t vertices[3], int x,
                                                            int y, float weights[3]) {
    const raster_vertex corners[] = {load_vertex(frame, vertices[0]),
                                     load_vertex(frame, vertices[1]),
                                     load_vertex(frame, vertices[2])};
    float area = 0;
    for (int corner = 0; corner < 3; corner++) {
        const float weight = weight_at<int64_t>(corners, corner, pixel_centre(x), pixel_centre(y));
        area += weight;
        weights[corner] = weight * corners[corner].inverse_w;
    }
    const float scale = __fdividef(1, weights[0] + weights[1] + weights[2]);
    for (int corner = 0; corner < 3; corner++)
        weights[corner] *= scale;
    return area * scale;
}

/* In eye space. */
static __device__ __forceinline__ void interpolate_normal(const frame &frame,
                                                          const uint32_t vertices[3],
                                                          const float weights[3], float eye[3]) {
    float world[3] = {};
    for (int corner = 0; corner < 3; corner++) {
        const float *normal = frame.normals + 3 * vertices[corner];
        for (int axis = 0; axis < 3; axis++)
            world[axis] += weights[corner] * __ldg(normal + axis);
    }
    const float scale = inverse_length(world);
    for (int axis = 0; axis < 3; axis++)
        eye[axis] = dot(frame.scene.rotation[axis], world) * scale;
}

static __device__ __forceinline__ float light(const raster_scene &scene, const float position[3],
                                              const float normal[3], float colour, int channel) {
    float shade = RASTER_AMBIENT;
#pragma unroll
    for (const raster_light &lamp : scene.lights) {
        const float towards[] = {lamp.position[0] - position[0], lamp.position[1] - position[1],
                                 lamp.position[2] - position[2]};
        float facing = __saturatef(dot(normal, towards) * inverse_length(towards));
        shade += __saturatef(lamp.colour[channel] * colour * facing);
    }
    return shade;
}

template <raster_mode MODE>
static __device__ __forceinline__ uchar4 shade_pixel(const frame &frame, uint32_t triangle, int x,
                                                     int y) {
    const raster_scene &scene = frame.scene;
    uint32_t vertices[3];
    find_vertices(frame, triangle, vertices);
    float weights[3], normal[3];
    const float away = perspective_weights(frame, vertices, x, y, weights);
    interpolate_normal(frame, vertices, weights, normal);
    const float pixel_size = __fdividef(away, scene.focal_pixels), height = scene.distance - away;
    const float position[] = {(2 * x + 1 - scene.width) * (pixel_size / 2),
                              (scene.height - 2 * y - 1) * (pixel_size / 2), -away};
    uint8_t levels[3];
#pragma unroll
    for (int channel = 0; channel < 3; channel++) {
        float colour = scene.grey ? RASTER_GREY : weights[(channel + 2) % 3];
        float shade = MODE == RASTER_SHADED
                          ? light(scene, position, normal, colour, channel)
                          : ((MODE == RASTER_NORMALS ? normal[channel] : height) + 1) / 2;
        levels[channel] = UINT8_MAX * __saturatef(shade);
    }
    return {levels[0], levels[1], levels[2], UINT8_MAX};
}

template <raster_mode MODE>
__global__ void __launch_bounds__(TILE_PIXELS)
    raster_shade_kernel(const __grid_constant__ frame frame) {
    const int x = blockIdx.x * TILE_WIDTH + threadIdx.x, y = blockIdx.y * TILE_HEIGHT + threadIdx.y;
    if (x >= frame.scene.width || y >= frame.scene.height)
        return;
    const uint64_t key = frame.cells[y * frame.scene.width + x];
    frame.image[y * frame.scene.width + x] = key == RASTER_BACKGROUND
                                                 ? uchar4{0, 0, 0, UINT8_MAX}
                                                 : shade_pixel<MODE>(frame, (uint32_t)key, x, y);
}

void raster_shade(kg_run *run, const frame &frame) {
    static void (*const kernels[])(struct frame) = {raster_shade_kernel<RASTER_SHADED>,
                                                    raster_shade_kernel<RASTER_NORMALS>,
                                                    raster_shade_kernel<RASTER_DEPTH>};
    const dim3 tiles(kg_blocks(frame.scene.width, TILE_WIDTH),
                     kg_blocks(frame.scene.height, TILE_HEIGHT));
    kernels[frame.scene.mode]<<<tiles, dim3(TILE_WIDTH, TILE_HEIGHT), 0, kg_stream(run)>>>(frame);
}
