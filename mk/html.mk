# The HTML report's page. Its sources and Chart.js are joined here, and embedded by document.c.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
PAGE_SOURCE := collector/report/html/page
PAGE_FOLDER := $(BUILD)/generated/page
PAGE_STYLES := $(addprefix $(PAGE_SOURCE)/,theme.css layout.css parts.css figures.css)
# The others only define things, which main.js uses.
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE_SOURCE)/*.js))) $(PAGE_SOURCE)/main.js

$(PAGE_FOLDER)/opening.html: $(PAGE_SOURCE)/head.html $(PAGE_STYLES) $(PAGE_SOURCE)/body.html
	@mkdir -p $(@D)
	@{ cat $<; echo '<style>'; cat $(PAGE_STYLES); echo '</style>'; cat $(PAGE_SOURCE)/body.html; \
		printf '<script id="data" type="application/json">'; } >$@

$(PAGE_FOLDER)/closing.html: $(CHART_JS) $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	@{ printf '</script>\n<script>\n'; sed '/^\/\/# sourceMappingURL/d' $<; \
		printf '\n</script>\n<script>\n"use strict";\n'; cat $(PAGE_SCRIPTS); echo '</script>'; } >$@

$(CHART_JS):
	@echo "$@ is missing: install libjs-chart.js, or set CHART_JS to Chart.js 3.9." >&2; exit 1

PAGE_OBJECT := $(call objects,collector/report/html/document.c)
$(PAGE_OBJECT): $(PAGE_FOLDER)/opening.html $(PAGE_FOLDER)/closing.html
$(PAGE_OBJECT): FILE_FLAGS := -Wa,-I$(BUILD)/generated

# The page in a headless Chromium, which is found on the PATH unless CHROMIUM names it.
CHROMIUM ?= chromium
.PHONY: test-browser
test-browser: all $(BUILD)/browser-tests $(BUILD)/bench/generate
	$(TEST_ENV) CHROMIUM='$(CHROMIUM)' $(BUILD)/browser-tests $(TEST_FLAGS)
HEAVY_SUITES += test-browser
