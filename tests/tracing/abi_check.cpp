// Compiles only if inject/abi.h agrees with NVIDIA's headers.
#include "inject/abi.h"

#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #ours)
#define FIELD(ours, our_field, theirs, their_field)                                                \
    SAME(offsetof(ours, our_field), offsetof(theirs, their_field))

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 Kernel;
typedef CUpti_ActivityMemcpy6 Copy;
#else
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy5 Copy;
#endif

static_assert(CUPTI_API_VERSION >= OLDEST_CUPTI && CUPTI_API_VERSION < FIRST_UNKNOWN_CUPTI, "");
SAME(CUPTI_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(FLUSH_UNFINISHED_TOO, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(L2_SIZE_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
SAME(RECORD_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(RECORD_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(RECORD_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(RECORD_ALLOCATION, CUPTI_ACTIVITY_KIND_MEMORY2);
SAME(MEMORY_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME(MEMORY_PINNED, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
SAME(MEMORY_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
SAME(MEMORY_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC);
SAME(MEMORY_ALLOCATED, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
SAME(MEMORY_RELEASED, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
SAME(GRAPH_FOR_DEVICE, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
SAME(COPY_UP, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(COPY_DOWN, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(COPY_UP_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(COPY_DOWN_FROM_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(COPY_ON_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME(MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED);
SAME(SMS_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(SM_THREADS_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
SAME(SM_SHARED_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
SAME(SM_REGISTERS_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
SAME(SM_BLOCKS_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
SAME(RESERVED_SHARED_ATTRIBUTE, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
SAME(CALL_LEFT, CUPTI_API_EXIT);
FIELD(kernel_record, registers, Kernel, registersPerThread);
FIELD(kernel_record, start, Kernel, start);
FIELD(kernel_record, end, Kernel, end);
FIELD(kernel_record, grid_and_block, Kernel, gridX);
FIELD(kernel_record, static_shared_bytes, Kernel, staticSharedMemory);
FIELD(kernel_record, dynamic_shared_bytes, Kernel, dynamicSharedMemory);
FIELD(kernel_record, local_bytes, Kernel, localMemoryPerThread);
FIELD(kernel_record, correlation, Kernel, correlationId);
FIELD(kernel_record, name, Kernel, name);
FIELD(memory_record, direction, Copy, copyKind);
FIELD(memory_record, bytes, Copy, bytes);
FIELD(memory_record, start, Copy, start);
FIELD(memory_record, correlation, Copy, correlationId);
FIELD(memory_record, bytes, CUpti_ActivityMemset4, bytes);
FIELD(memory_record, start, CUpti_ActivityMemset4, start);
FIELD(memory_record, correlation, CUpti_ActivityMemset4, correlationId);
FIELD(kernel_record, stream, Kernel, streamId);
FIELD(memory_record, to_memory, Copy, dstKind);
FIELD(memory_record, end, Copy, end);
FIELD(memory_record, stream, Copy, streamId);
FIELD(memory_record, stream, CUpti_ActivityMemset4, streamId);
FIELD(allocation_record, operation, CUpti_ActivityMemory3, memoryOperationType);
FIELD(allocation_record, memory, CUpti_ActivityMemory3, memoryKind);
FIELD(allocation_record, correlation, CUpti_ActivityMemory3, correlationId);
FIELD(allocation_record, address, CUpti_ActivityMemory3, address);
FIELD(allocation_record, bytes, CUpti_ActivityMemory3, bytes);
FIELD(allocation_record, time, CUpti_ActivityMemory3, timestamp);
#if CUPTI_API_VERSION >= 130000
FIELD(allocation_record, time, CUpti_ActivityMemory4, timestamp);
#endif
FIELD(mapping_arguments, address, cuMemMap_params, ptr);
FIELD(mapping_arguments, bytes, cuMemMap_params, size);
FIELD(mapping_arguments, bytes, cuMemUnmap_params, size);
FIELD(instantiation_arguments, flags, cuGraphInstantiateWithFlags_params, flags);
FIELD(instantiation_arguments, parameters, cuGraphInstantiateWithParams_params, instantiateParams);
SAME(0, offsetof(CUDA_GRAPH_INSTANTIATE_PARAMS, flags));
FIELD(api_call, function, CUpti_CallbackData, functionName);
FIELD(api_call, arguments, CUpti_CallbackData, functionParams);
FIELD(api_call, symbol, CUpti_CallbackData, symbolName);
FIELD(api_call, status, CUpti_CallbackData, functionReturnValue);
FIELD(api_call, correlation, CUpti_CallbackData, correlationId);
FIELD(resource_event, context, CUpti_ResourceData, context);
FIELD(resource_event, module, CUpti_ResourceData, resourceDescriptor);
FIELD(loaded_module, size, CUpti_ModuleResourceData, cubinSize);
FIELD(loaded_module, cubin, CUpti_ModuleResourceData, pCubin);

SAME(NVTX_CALLBACKS, NVTX_ETID_CALLBACKS);
SAME(NVTX_PLAIN_MODULE, NVTX_CB_MODULE_CORE);
SAME(NVTX_DOMAIN_MODULE, NVTX_CB_MODULE_CORE2);
SAME(TEXT_NARROW, NVTX_MESSAGE_TYPE_ASCII);
SAME(TEXT_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
SAME(SLOT_START, NVTX_CBID_CORE_RangeStartEx);
SAME(SLOT_END, NVTX_CBID_CORE_RangeEnd);
SAME(SLOT_PUSH_NARROW, NVTX_CBID_CORE_RangePushA);
SAME(SLOT_POP, NVTX_CBID_CORE_RangePop);
SAME(SLOT_DOMAIN_START, NVTX_CBID_CORE2_DomainRangeStartEx);
SAME(SLOT_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop);
SAME(SLOT_REGISTER_NARROW, NVTX_CBID_CORE2_DomainRegisterStringA);
SAME(SLOT_DOMAIN_NARROW, NVTX_CBID_CORE2_DomainCreateA);
SAME(SLOT_DOMAIN_WIDE, NVTX_CBID_CORE2_DomainCreateW);
FIELD(nvtx_event, text_type, nvtxEventAttributes_t, messageType);
FIELD(nvtx_event, text, nvtxEventAttributes_t, message);
FIELD(nvtx_callbacks, slots_of, NvtxExportTableCallbacks, GetModuleFunctionTable);
