# Other tools' files at their largest, and read back by those tools.
.PHONY: test-formats
test-formats: all $(BUILD)/formats-tests $(BUILD)/bench/generate
	$(TEST_ENV) $(BUILD)/formats-tests $(TEST_FLAGS)
HEAVY_SUITES += test-formats
