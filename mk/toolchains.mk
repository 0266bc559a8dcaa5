# The header with every compiler, linker and flag, and the runtime on the other architecture.
.PHONY: test-toolchains
test-toolchains: all $(BUILD)/toolchains-tests
	$(TEST_ENV) $(BUILD)/toolchains-tests --filter 'matrix/*' $(TEST_FLAGS)
HEAVY_SUITES += test-toolchains

CROSS_ARCH ?= $(if $(filter aarch64,$(shell uname -m)),x86_64,aarch64)
CROSS_BUILD = $(abspath $(BUILD))/$(CROSS_ARCH)
CROSS_PREFIX = $(CROSS_ARCH)-linux-gnu-
# This machine's library headers serve, since they choose by the compiler's own macros.
CROSS_CPPFLAGS = -idirafter /usr/include -idirafter /usr/include/$(shell $(CC) -print-multiarch)

$(BUILD)/recorder: $(call objects,tests/toolchains/cross/recorder.c $(CORE_SOURCES))
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ $(LIBRARY_LIBS)

# The command's libraries are not there to link with, so its own sources are only checked.
$(BUILD)/checked/%: %.c
	@mkdir -p $(@D)
	@$(COMPILE) $(WARNINGS) -fsyntax-only $< -MF $@.d -MT $@ && touch $@
-include $(shell find $(BUILD)/checked -name '*.d' 2>/dev/null)

.PHONY: test-cross cross-parts
cross-parts: $(addprefix $(BUILD)/,libnanolap.so libnanolap.a libnanolap-alloc.so recorder) \
	$(patsubst %.c,$(BUILD)/checked/%,$(TOOL_SOURCES) $(CLI_SOURCES))

test-cross: all $(BUILD)/toolchains-tests
	@$(MAKE) cross-parts BUILD=$(BUILD)/$(CROSS_ARCH) CC=$(CROSS_PREFIX)gcc AR=$(CROSS_PREFIX)ar \
		OBJCOPY=$(CROSS_PREFIX)objcopy CFLAGS=-O2 CPPFLAGS='$(CROSS_CPPFLAGS)' WERROR=1
	$(TEST_ENV) CROSS_ARCH=$(CROSS_ARCH) CROSS_BUILD=$(CROSS_BUILD) \
		$(BUILD)/toolchains-tests --filter 'cross/*' $(TEST_FLAGS)
HEAVY_SUITES += test-cross
