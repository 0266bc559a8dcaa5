# The header with every compiler, linker and flag, and the runtime on the other architecture.
TOOLCHAIN_TEST_OBJECTS := $(call objects,$(call sources,tests/toolchains))
$(TOOLCHAIN_TEST_OBJECTS): FILE_FLAGS := -O0
$(TOOLCHAIN_TEST_OBJECTS): WARNINGS := -Wall

$(BUILD)/toolchain-tests: $(TOOLCHAIN_TEST_OBJECTS) $(call objects,$(call sources,tests/support)) \
		$(TOOL_OBJECTS)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ -lcriterion $(TOOL_LIBS)

.PHONY: test-toolchains
test-toolchains: all $(BUILD)/toolchain-tests
	$(TEST_ENV) $(BUILD)/toolchain-tests --timeout 120 --filter 'matrix/*' $(TEST_FLAGS)
HEAVY_SUITES += test-toolchains
