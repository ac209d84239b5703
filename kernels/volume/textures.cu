/* Makes, edits and frees the two textures. */
#include "textures.cuh"

static volume_textures textures;
static cudaArray_t table_array;
static volume_table uploaded;

volume_textures volume_current_textures() {
    return textures;
}

template <typename Texel> static cudaArray_t new_array(kg_run *run, cudaExtent extent) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
    cudaArray_t array;
    KG_CUDA(run, cudaMalloc3DArray(&array, &format, extent));
    kg_defer(
        run, [](void *array) { cudaFreeArray((cudaArray_t)array); }, array);
    return array;
}

static cudaTextureObject_t new_texture(kg_run *run, cudaArray_t array,
                                       cudaTextureReadMode read_mode, bool normalised) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    cudaTextureDesc sampling = {};
    for (cudaTextureAddressMode &mode : sampling.addressMode)
        mode = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModeLinear;
    sampling.readMode = read_mode;
    sampling.normalizedCoords = normalised;
    cudaTextureObject_t texture;
    KG_CUDA(run, cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    return texture;
}

static void destroy_texture(void *texture) {
    cudaDestroyTextureObject(*(cudaTextureObject_t *)texture);
}

static void upload_table(kg_run *run) {
    KG_CUDA(run,
            cudaMemcpy2DToArrayAsync(table_array, 0, 0, &uploaded, sizeof uploaded, sizeof uploaded,
                                     1, cudaMemcpyHostToDevice, kg_stream(run)));
}

void volume_undo_edit(kg_run *run) {
    KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
    uploaded = KG_STATE_OF(volume_state, run)->table;
    upload_table(run);
}

void volume_apply_edit(kg_run *run) {
    KG_CUDA(run, cudaStreamSynchronize(kg_stream(run)));
    volume_edit_table(&uploaded);
    upload_table(run);
    KG_CUDA(run, cudaDestroyTextureObject(textures.table));
    textures.table = new_texture(run, table_array, cudaReadModeElementType, true);
}

void volume_table_prepare(kg_run *run) {
    table_array = new_array<float4>(run, {VOLUME_ENTRIES, 0, 0});
    volume_undo_edit(run);
    textures.table = new_texture(run, table_array, cudaReadModeElementType, true);
    kg_defer(run, destroy_texture, &textures.table);
}

void volume_render_prepare(kg_run *run) {
    volume_table_prepare(run);
    const int *sides = KG_STATE_OF(volume_state, run)->view.sides;
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(sides[0], sides[1], sides[2]);
    copy.srcPtr = make_cudaPitchedPtr(kg_data(run, "voxels"), sides[0], sides[0], sides[1]);
    copy.dstArray = new_array<uint8_t>(run, copy.extent);
    copy.kind = cudaMemcpyDeviceToDevice;
    KG_CUDA(run, cudaMemcpy3DAsync(&copy, kg_stream(run)));
    textures.voxels = new_texture(run, copy.dstArray, cudaReadModeNormalizedFloat, false);
    kg_defer(run, destroy_texture, &textures.voxels);
}
