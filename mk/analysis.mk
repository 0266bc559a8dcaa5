# Made-up traces of several shapes, and a timer of their analysis.
ANALYSIS_PROGRAMS := $(BUILD)/bench/generate $(BUILD)/bench/analyse
BENCH_PROGRAMS += $(ANALYSIS_PROGRAMS)

$(ANALYSIS_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(call objects,$(CORE_SOURCES))
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ -Wl,--as-needed $(TOOL_LIBS) -Wl,--no-as-needed $(ALLOCATOR)
