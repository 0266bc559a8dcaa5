BENCH_PROGRAMS += $(BUILD)/bench/library
$(BUILD)/bench/library: bench/library.c $(wildcard probes/*.h) $(BUILD)/libnanolap.so
	@mkdir -p $(@D)
	@echo "  CC  $@"
	@$(LINK) $(BASE_FLAGS) $(WARNINGS) $< -o $@ -L$(BUILD) -lnanolap -Wl,-rpath,'$$ORIGIN/..'
