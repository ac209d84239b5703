# For the tests: the reading of ncu's counters and their diagnosis, by themselves.
test-programs: $(BUILD)/print-diagnosis

$(BUILD)/print-diagnosis: tests/print_diagnosis.c suite/counters/launch.c suite/counters/diagnosis.c \
	$(wildcard suite/counters/*.h) $(patsubst %,$(BUILD)/obj/suite/util/%.c.o,error progress text)
	$(call SHOW,LINK) $(CC) $(RUNNER_FLAGS) $(WARNINGS) $(if $(NO_SANITIZERS),$(CFLAGS),$(SANITIZERS)) $(LDFLAGS) \
		-o $@ $(filter %.c %.o,$^) $$($(PKG_CONFIG) --libs glib-2.0 jansson) -lm
