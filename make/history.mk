# The history. These need only the runner.
.PHONY: record trend
record: $(KERNELGATE) ## Add the last run to this hardware's history
	@$(KERNELGATE) record $(BUILD)/report/results.json $(call option,history,HISTORY) $(ARGS)

trend: $(KERNELGATE) ## Find the steps and the slow creep in the history, or in HISTORY=DIR
	@$(KERNELGATE) trend $(call option,history,HISTORY) $(call option,filter,FILTER) \
		$(call option,threshold,THRESHOLD) $(ARGS)
