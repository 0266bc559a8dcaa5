# The demo, a FIX order gateway. It is built as any program would be, with only the header.
GATEWAY_SOURCES := $(call sources,bench/gateway)
DEMO_TRACE := $(BUILD)/demo.lap

$(BUILD)/bench/gateway: $(GATEWAY_SOURCES) $(wildcard bench/gateway/*.h probes/*.h)
	@mkdir -p $(@D)
	@echo "  CC  $@"
	@$(CC) $(CFLAGS) $(WARNINGS) -D_GNU_SOURCE -Iprobes $(GATEWAY_SOURCES) -pthread -o $@

.PHONY: demo demo-run
demo:
	@scripts/install-deps build
	@$(MAKE) demo-run

demo-run: all $(BUILD)/bench/gateway
	$(BUILD)/nanolap record -o $(DEMO_TRACE) -- $(BUILD)/bench/gateway
	$(BUILD)/nanolap report $(DEMO_TRACE) --html $(BUILD)/demo.html
