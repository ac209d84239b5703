# Each tuned case beside its peer or a measured limit of the hardware. See peers/README.md.
PEERS_PYTHON ?= python3

peer_libraries = $(strip $(file <$1/peer_libraries))
can_link = $(shell $(CXX) -shared -o /dev/null $(CUDA_LIBS) $1 2>/dev/null && echo yes)
# Without its libraries a peer is left out, and so reported as not installed.
peers_installed = $(call can_link,$(call peer_libraries,$1))
peer_objects = $(call own_objects,$1) $(if $(call peers_installed,$1),$(call objects,$1/peer_*.cu))

.PHONY: peers peer-modules
peers: runner peer-modules ## Time each tuned case beside its peer or the hardware's limit
	@$(PEERS_PYTHON) -m peers --build $(BUILD) $(call option,device,DEVICE) $(ARGS) $(WORKLOADS)

PEER_BACKEND := $(if $(WITH_CUDA),cuda,cpu)
peer-modules: $(patsubst %,$(BUILD)/peers/$(PEER_BACKEND)/%.so,limits $(WORKLOADS))
test-programs: $(patsubst %,$(BUILD)/peers/cpu/%.so,limits $(WORKLOADS))
test-programs: $(patsubst %,$(BUILD)/peers/$(PEER_BACKEND)/%.so,limits histogram)

$(BUILD)/peers/cpu/limits.so: $(call objects,peers/limits/*.c)
	$(call SHOW,LINK) $(CC) $(CFLAGS) $(LINK_MODULE)
$(BUILD)/peers/cuda/limits.so: $(call own_objects,peers/limits)
	$(call SHOW,LINK) $(CXX) $(CFLAGS) $(LINK_MODULE) $(CUDA_LIBS)
$(BUILD)/peers/cpu/%.so: $(BUILD)/modules/cpu/%.so
	$(call SHOW,COPY) cp $< $@
# So that a library installed after the first build is taken in.
$(BUILD)/obj/kernels/%.peers: FORCE
	$(call remember,$(call peer_objects,kernels/$*))
$(BUILD)/peers/cuda/%.so: $$(call peer_objects,kernels/$$*) $(BUILD)/obj/kernels/%.sources \
		$(BUILD)/obj/kernels/%.peers
	$(call SHOW,LINK) $(CXX) $(CFLAGS) $(LINK_MODULE) $(CUDA_LIBS) $(call libraries,kernels/$*) \
		$(if $(call peers_installed,kernels/$*),$(call peer_libraries,kernels/$*))
