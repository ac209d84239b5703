# The runner holds the controls as text, for the driver to compile.
$(BUILD)/obj/suite/worker/backend_driver.c.o: suite/worker/controls.ptx

# For the tests: a driver that has a GPU.
test-programs: $(BUILD)/fake/driver/libcuda.so.1

$(BUILD)/fake/driver/libcuda.so.1: tests/fake_driver.c suite/worker/driver.h suite/worker/control_work.h $(BUILD)/obj/c.flags
	$(call SHOW,LINK) $(CC) $(FOREIGN_FLAGS) -Isuite/include -fPIC -shared -o $@ $< -lm
