# Charts and the report. See docs/results.md.
.PHONY: plots
plots: runner ## Draw the last run's charts again, or those of the history in HISTORY
	@$(KERNELGATE) report $(call option,history,HISTORY) -o $(BUILD)/report $(ARGS)

$(BUILD)/obj/suite/report/page.c.o: suite/report/page.css suite/report/page.js
