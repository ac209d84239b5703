# One run on many GPUs or machines (docs/baselines-and-ci.md).
.PHONY: merge slurm slurm-build
merge: $(KERNELGATE) ## Judge the shards whose results.json files are in SHARDS
	@$(KERNELGATE) merge $(SHARDS) --report $(BUILD)/report $(call option,filter,FILTER) $(JUDGING) $(ARGS)

# A login node has no GPU, or not the jobs' model, so a job says which to build for.
ASKS_SLURM := $(and $(WANTS_CUDA),$(filter file,$(origin CUDA_ARCH)))
slurm-build: | $(AFTER_SETUP)
	@ci/slurm/list-gpus.sh $(BUILD)/slurm-gpus.txt
	@$(MAKE) all LIST_GPUS='cat $(BUILD)/slurm-gpus.txt'

slurm: forget-verdict $(if $(ASKS_SLURM),slurm-build,all) ## The same as regress, as a Slurm array of COUNT jobs
	@KERNELGATE=$(KERNELGATE) REPORT=$(BUILD)/report ci/slurm/submit.sh $(or $(COUNT),4) \
		$(call option,filter,FILTER) $(JUDGING) $(call option,target,BASE) \
		-- $(call option,device,DEVICE) $(call option,base,BASE) $(ARGS)
