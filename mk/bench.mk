# `make bench` runs every bench/suites/NAME.sh; SUITES="probe peers" picks some. Each prints lines of
# what, measured, target and verdict, between tabs. Files of mk/ add to BENCH_PROGRAMS.
SUITES ?= $(basename $(notdir $(wildcard bench/suites/*.sh)))
PROBE_BENCHES := $(patsubst bench/probe/%.c,$(BUILD)/bench/%,$(wildcard bench/probe/*.c))
PROBE_HEADERS := probes/nanolap.h bench/probe/timing.h
BENCH_PROGRAMS += $(PROBE_BENCHES) $(BUILD)/bench/macros-no-patch $(BUILD)/bench/gateway

define build_probe_bench
@mkdir -p $(@D)
@echo "  CC  $@"
@$(CC) $(BASE_FLAGS) $(CFLAGS) $(WARNINGS) $(1) $< -pthread -o $@
endef

$(PROBE_BENCHES): $(BUILD)/bench/%: bench/probe/%.c $(PROBE_HEADERS)
	$(call build_probe_bench)

$(BUILD)/bench/macros-no-patch: bench/probe/macros.c $(PROBE_HEADERS)
	$(call build_probe_bench,-DNANOLAP_NO_PATCH)

.PHONY: bench bench-programs
bench-programs:
	@$(MAKE) all $(BENCH_PROGRAMS)

bench:
	@scripts/install-deps build bench
	@$(MAKE) bench-programs
	@BUILD=$(abspath $(BUILD)) bench/run $(SUITES)
