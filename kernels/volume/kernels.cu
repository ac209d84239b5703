/* Ray casting is bound by the texture cache's data pipe, which the seven trilinear fetches and the
 * 16-byte lookup of each sample keep full.
 *
 * With a thread a ray, a few long rays finish on a nearly idle device. So several lanes can share
 * a ray: they take consecutive samples, and a scan of their transparencies gives each the light
 * that reaches it. A lookup alone is bound by writing its 16 bytes. */
#include "textures.cuh"

enum { WARP = 32, LOOKUP_THREADS = 256, CAST_THREADS = 128 };

__global__ void __launch_bounds__(LOOKUP_THREADS)
    volume_lookup_kernel(cudaTextureObject_t table, const float *coordinates, unsigned count,
                         float4 *colours) {
    const unsigned i = blockIdx.x * LOOKUP_THREADS + threadIdx.x;
    if (i < count)
        colours[i] = tex1D<float4>(table, coordinates[i]);
}

/* The lit colour, not yet weighted, and the opacity. */
static __device__ __forceinline__ float4 sample(volume_textures textures, const volume_ray &ray,
                                                int step) {
    const float *way = ray.direction, along = (float)step * VOLUME_STEP;
    const float x = ray.start[0] + along * way[0], y = ray.start[1] + along * way[1],
                z = ray.start[2] + along * way[2];
    auto value = [&](float x, float y, float z) { return tex3D<float>(textures.voxels, x, y, z); };
    const float4 entry = tex1D<float4>(textures.table, value(x, y, z));
    const float slope_x = value(x + 1, y, z) - value(x - 1, y, z);
    const float slope_y = value(x, y + 1, z) - value(x, y - 1, z);
    const float slope_z = value(x, y, z + 1) - value(x, y, z - 1);
    const float squared = slope_x * slope_x + slope_y * slope_y + slope_z * slope_z;
    const float facing =
        fabsf(slope_x * way[0] + slope_y * way[1] + slope_z * way[2]) * rsqrtf(squared);
    const bool flat = squared <= VOLUME_FLAT * VOLUME_FLAT;
    const float diffuse = VOLUME_DIFFUSE * (flat ? 1 : facing);
    const float shine = flat ? 0 : VOLUME_SPECULAR * __powf(facing, VOLUME_SHININESS);
    return {diffuse * entry.x + shine, diffuse * entry.y + shine, diffuse * entry.z + shine,
            entry.w};
}

/* The product of `clear` over this lane and the ones before it on the ray. */
template <int LANES> static __device__ __forceinline__ float running_product(float clear) {
    for (int distance = 1; distance < LANES; distance *= 2) {
        float earlier = __shfl_up_sync(~0U, clear, distance, LANES);
        clear *= threadIdx.x % LANES >= distance ? earlier : 1;
    }
    return clear;
}

template <int LANES, typename Number>
static __device__ __forceinline__ Number sum_over(Number value) {
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

/* Adds this lane's samples to `light`, and returns how many they were. */
template <int LANES>
static __device__ __forceinline__ unsigned march(volume_textures textures, const volume_ray &ray,
                                                 float4 &light) {
    const int lane = threadIdx.x % LANES;
    float clear = 1; /* the share of the light that gets past the samples so far */
    unsigned taken = 0;
    for (int step = lane;; step += LANES) {
        const bool live = step < ray.samples && clear >= 1 - VOLUME_OPAQUE;
        if (!__any_sync(~0U, live))
            return taken;
        const float4 colour = live ? sample(textures, ray, step) : float4{};
        const float behind = clear * running_product<LANES>(1 - colour.w);
        const float before = LANES > 1 ? __shfl_up_sync(~0U, behind, 1, LANES) : clear;
        const float reaching = lane ? before : clear;
        if (live && reaching >= 1 - VOLUME_OPAQUE) {
            const float weight = reaching * colour.w;
            light = {light.x + weight * colour.x, light.y + weight * colour.y,
                     light.z + weight * colour.z, light.w + weight};
            taken++;
        }
        clear = LANES > 1 ? __shfl_sync(~0U, behind, LANES - 1, LANES) : behind;
    }
}

/* A block's rays fill a tile in Z order, so those of any quad or warp are neighbours. */
KG_INLINE constexpr int tile_width(int lanes) {
    return lanes == 1 ? 16 : lanes <= 4 ? 8 : lanes <= 16 ? 4 : 2;
}

KG_INLINE constexpr int tile_height(int lanes) {
    return CAST_THREADS / lanes / tile_width(lanes);
}

static __device__ __forceinline__ int even_bits(int bits) {
    return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8);
}

template <int LANES>
__global__ void __launch_bounds__(CAST_THREADS)
    volume_cast_kernel(volume_textures textures, const __grid_constant__ volume_view view,
                       uchar4 *image, unsigned long long *samples) {
    const int x = blockIdx.x * tile_width(LANES) + even_bits(threadIdx.x / LANES);
    const int y = blockIdx.y * tile_height(LANES) + even_bits(threadIdx.x / LANES >> 1);
    const bool on_screen = x < view.width && y < view.height;
    float4 light = {};
    const unsigned taken = sum_over<WARP>(
        march<LANES>(textures, on_screen ? volume_ray_of(&view, x, y) : volume_ray{}, light));
    auto level = [](float part) {
        return (uint8_t)(UINT8_MAX * __saturatef(sum_over<LANES>(part)));
    };
    const uchar4 pixel = {level(light.x), level(light.y), level(light.z), level(light.w)};
    if (on_screen && threadIdx.x % LANES == 0)
        image[y * view.width + x] = pixel;
    if (taken && threadIdx.x % WARP == 0)
        atomicAdd(samples, taken);
}

template <int LANES = WARP> static void render_into(kg_run *run, const char *image) {
    const volume_state &state = *KG_STATE_OF(volume_state, run);
    if constexpr (LANES > 1)
        if (state.lanes < LANES)
            return render_into<LANES / 2>(run, image);
    const dim3 tiles(kg_blocks(state.view.width, tile_width(LANES)),
                     kg_blocks(state.view.height, tile_height(LANES)));
    unsigned long long *samples = KG_DATA(unsigned long long, run, "samples");
    KG_CUDA(run, cudaMemsetAsync(samples, 0, sizeof *samples, kg_stream(run)));
    volume_cast_kernel<LANES><<<tiles, CAST_THREADS, 0, kg_stream(run)>>>(
        volume_current_textures(), state.view, KG_DATA(uchar4, run, image), samples);
}

void volume_render_launch(kg_run *run) {
    render_into(run, "image");
}

void volume_render_edit_render_launch(kg_run *run) {
    render_into(run, "image");
    volume_apply_edit(run);
    render_into(run, "edited_image");
}

void volume_lookup_launch(kg_run *run) {
    const unsigned count = kg_count(run, "coordinates");
    volume_lookup_kernel<<<kg_blocks(count, LOOKUP_THREADS), LOOKUP_THREADS, 0, kg_stream(run)>>>(
        volume_current_textures().table, KG_DATA(float, run, "coordinates"), count,
        KG_DATA(float4, run, "colours"));
}

void volume_edit_launch(kg_run *run) {
    volume_apply_edit(run);
    volume_lookup_launch(run);
}
