# Other tools' files at their largest, and read back by those tools.
FORMAT_TEST_OBJECTS := $(call objects,$(call sources,tests/formats))
$(FORMAT_TEST_OBJECTS): FILE_FLAGS := -O0
$(FORMAT_TEST_OBJECTS): WARNINGS := -Wall

$(BUILD)/format-tests: $(FORMAT_TEST_OBJECTS) $(call objects,$(call sources,tests/support)) \
		$(TOOL_OBJECTS)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ -lcriterion $(TOOL_LIBS)

.PHONY: test-formats
test-formats: all $(BUILD)/format-tests $(BUILD)/bench/generate
	$(TEST_ENV) $(BUILD)/format-tests --timeout 300 $(TEST_FLAGS)
HEAVY_SUITES += test-formats
