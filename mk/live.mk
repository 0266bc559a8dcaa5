# The OpenMetrics file, as Debian's Prometheus and node_exporter read it.
.PHONY: test-prometheus
test-prometheus: all
	tests/prometheus/run $(BUILD)
HEAVY_SUITES += test-prometheus
