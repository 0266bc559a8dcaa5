# tests/unit/ calls the code directly; tests/cli/ runs the built command on real programs.
# Suites that need more packages or more time add their target to HEAVY_SUITES in a file of mk/.
DATA ?=
TEST_FLAGS ?=
# A test that takes longer fails. 0 sets no limit, for a debugger.
TEST_SECONDS ?= 180
TEST_ENV = NANOLAP_SOURCE=$(CURDIR) NANOLAP_BUILD=$(abspath $(BUILD)) \
	NANOLAP_DATA=$(if $(DATA),$(abspath $(DATA))) NANOLAP_SANITIZE=$(SANITIZE) \
	NANOLAP_TEST_SECONDS=$(TEST_SECONDS)

# $(call test_program,PROGRAM,FOLDERS). Criterion's assertions are slow to optimise, and are not
# what is being measured.
test_objects = $(call objects,$(call sources,tests/support $(1)))
define test_program
$(call test_objects,$(2)): FILE_FLAGS := -O0
$(call test_objects,$(2)): WARNINGS := -Wall
$(BUILD)/$(1): $(call test_objects,$(2)) $(TOOL_OBJECTS)
	@echo "  LD  $$@"
	@$$(LINK) $$^ -o $$@ -lcriterion $$(TOOL_LIBS)
endef
$(eval $(call test_program,tests,tests/unit tests/cli))
$(foreach name,browser docs formats install pmu toolchains, \
	$(eval $(call test_program,$(name)-tests,tests/$(name))))

.PHONY: test check test-all test-sanitize lint format
test:
	@scripts/install-deps build test
	@$(MAKE) check

# The tests alone, with nothing installed. TEST_FLAGS="--filter 'engine/*'" picks some.
check: all $(BUILD)/tests
	$(TEST_ENV) $(BUILD)/tests $(TEST_FLAGS)

test-sanitize:
	@$(MAKE) check BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O1 -g'
HEAVY_SUITES += test-sanitize

test-all:
	@scripts/install-deps build test all
	@set -e; for suite in $(HEAVY_SUITES); do echo "== $$suite"; $(MAKE) $$suite; done

LINT_FILES ?= $(shell find probes runtime collector tests bench -name '*.[ch]' -o -name '*.cpp')
format:
	@clang-format -i $(LINT_FILES)

lint: all
	@scripts/check-includes
	@clang-format --dry-run --Werror $(LINT_FILES)
	@printf '%s\n' $(filter %.c,$(LINT_FILES)) | xargs -r -P $$(nproc) -n 4 sh -c \
		'out=$$(clang-tidy --quiet "$$@" -- $(subst ','\'',$(BASE_FLAGS)) 2>&1) || { echo "$$out"; exit 1; }' tidy
