# Programs with known faults and regressions, to measure how often `why` and `compare` are right.
ANSWER_PROGRAMS := $(BUILD)/bench/faults $(BUILD)/bench/stages $(BUILD)/bench/rapid
BENCH_PROGRAMS += $(ANSWER_PROGRAMS)

$(ANSWER_PROGRAMS): $(BUILD)/bench/%: bench/answers/%.c bench/answers/work.h $(wildcard probes/*.h)
	@mkdir -p $(@D)
	@echo "  CC  $@"
	@$(CC) $(CFLAGS) $(WARNINGS) -D_GNU_SOURCE -I. -Iprobes $< -pthread -o $@
