# The manual's examples, links and options. tests/docs/run-examples says how to mark an example.
.PHONY: test-docs
test-docs: all $(BUILD)/docs-tests $(BUILD)/bench/gateway $(BUILD)/bench/generate
	$(TEST_ENV) $(BUILD)/docs-tests $(TEST_FLAGS)
HEAVY_SUITES += test-docs
