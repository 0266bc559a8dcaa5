# Each tests/fuzz/NAME.c is a libFuzzer target, with any seeds in tests/fuzz/seeds/NAME/.
FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 3

$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(TOOL_OBJECTS)
	@$(LINK) -fsanitize=fuzzer $^ -o $@ $(TOOL_LIBS)
$(BUILD)/obj/tests/fuzz/%.o: WARNINGS := -Wall

fuzz-run-%: $(BUILD)/fuzz-%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -60 $<.log; exit 1; }
	@echo "fuzz $*: $$(tail -1 $<.log)"

.PHONY: fuzz
.PRECIOUS: $(BUILD)/fuzz-% $(BUILD)/obj/%.o
fuzz:
	@$(MAKE) $(addprefix fuzz-run-,$(FUZZ)) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,fuzzer-no-link
HEAVY_SUITES += fuzz
