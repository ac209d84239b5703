# The library that CUDA loads into a traced program. It needs no CUDA to build: it finds CUPTI when
# it runs, and the toolkit's folders are only where it looks.
TRACER := $(BUILD)/tracer.so
CUPTI_FOLDERS = $(if $(NVCC_FILE),$(CUDA_LIB_DIR) $(CUDA_HOME)/extras/CUPTI/lib64)
# A sanitizer's run-time library cannot join a program that has already started.
FOREIGN_FLAGS = -std=c11 -D_GNU_SOURCE -Isuite $(WARNINGS) \
	$(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) $(LDFLAGS) -pthread

runner: $(TRACER)

$(TRACER): $(wildcard suite/inject/*.[ch]) $(BUILD)/obj/c.flags
	$(call SHOW,LINK) $(CC) $(FOREIGN_FLAGS) -fPIC -fvisibility=hidden -shared -Wl,-z,defs,-z,nodelete \
		$(CUPTI_FOLDERS:%=-Wl,-rpath,%) -o $@ $(filter %.c,$^) -ldl

# For the tests: a driver and CUPTI that launch nothing, and a back end that calls itself a GPU.
test-programs: $(BUILD)/fake/libcuda.so.1 $(BUILD)/fake/backend-cuda.so

$(BUILD)/fake/libcuda.so.1: tests/tracing/fake_cuda.c suite/inject/abi.h suite/inject/tracer.h $(BUILD)/obj/c.flags
	$(call SHOW,LINK) $(CC) $(FOREIGN_FLAGS) -fPIC -shared -Wl,-soname,$(@F) -o $@ $< -ldl
$(BUILD)/fake/backend-cuda.so: tests/tracing/fake_backend.c suite/worker/backend_cpu.c \
	suite/util/parallel.c suite/worker/backend.h $(BUILD)/obj/c.flags
	$(call SHOW,LINK) $(CC) $(RUNNER_FLAGS) $(FOREIGN_FLAGS) -fPIC -shared -o $@ $(filter %.c,$^) \
		$$($(PKG_CONFIG) --libs glib-2.0) -lm
