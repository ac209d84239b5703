# One run on many GPUs or machines (docs/ci.md).
.PHONY: merge slurm
merge: $(KERNELGATE) ## Judge the shards whose results.json files are in SHARDS
	@$(KERNELGATE) merge $(SHARDS) --report $(BUILD)/report $(call option,filter,FILTER) $(JUDGING) $(ARGS)

slurm: all ## The same as regress, as a Slurm array of COUNT jobs
	@KERNELGATE=$(KERNELGATE) REPORT=$(BUILD)/report ci/slurm/submit.sh $(or $(COUNT),4) \
		$(call option,filter,FILTER) $(JUDGING) $(call option,target,BASE) \
		-- $(call option,device,DEVICE) $(call option,base,BASE) $(ARGS)
