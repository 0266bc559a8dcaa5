# Preloaded only to count allocations. Without builtins, so that no call here becomes one to itself;
# optimised, so that calls which pass through are jumps.
ALLOC_OBJECTS := $(call objects,$(call sources,runtime/alloc))
$(ALLOC_OBJECTS): FILE_FLAGS := -O2 -fno-builtin -fno-sanitize=all

$(BUILD)/libnanolap-alloc.so: $(ALLOC_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -o $@ -Wl,-z,now
all: $(BUILD)/libnanolap-alloc.so

# The guest's programs, for a make with the cross compiler. Its command has `record` alone, and none
# of Debian's libraries: what `record -c` never calls is left weak, and is not worth optimising.
GUEST_ROOTS := $(call objects,collector/cli/main.c collector/cli/record.c tests/pmu/guest/no_elf.c)
GUEST_PARTS := $(patsubst %.c,$(BUILD)/guest-obj/%.o,$(filter-out %/elf_probes.c,$(CLI_SOURCES) \
	$(call sources,collector/formats collector/report)))

$(BUILD)/guest-obj/%.o: %.c
	@mkdir -p $(@D)
	@$(COMPILE) -O0 -g0 -fPIC -c $< -o $@
-include $(wildcard $(GUEST_PARTS:.o=.d))

$(BUILD)/guest/nanolap: $(GUEST_ROOTS) $(call objects,$(CORE_SOURCES)) $(GUEST_PARTS)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@rm -f $(BUILD)/guest-obj/parts.a && $(AR) rcs $(BUILD)/guest-obj/parts.a $(GUEST_PARTS)
	@$(CC) -r -nostdlib $(filter-out $(GUEST_PARTS),$^) $(BUILD)/guest-obj/parts.a \
		-o $(BUILD)/guest-obj/whole.o
	@$(OBJCOPY) $(BUILD)/guest-obj/whole.o $$(LC_ALL=C $(LINK) $(BUILD)/guest-obj/whole.o -o $@ -lm 2>&1 | \
		sed -n 's/.*undefined reference to .\(\w*\).*/-W \1/p' | sort -u)
	@$(LINK) $(BUILD)/guest-obj/whole.o -o $@ -lm

$(BUILD)/guest/init: tests/pmu/guest/init.c
$(BUILD)/guest/loops: tests/programs/loops.c probes/nanolap.h
$(BUILD)/guest/init $(BUILD)/guest/loops:
	@mkdir -p $(@D)
	@$(CC) $(BASE_FLAGS) $(CFLAGS) $< -o $@

# Hardware counters: under QEMU, and on this machine's PMU if it has one.
.PHONY: test-pmu
test-pmu: all $(BUILD)/pmu-tests
	@$(MAKE) BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc OBJCOPY=aarch64-linux-gnu-objcopy \
		CFLAGS=-O2 CPPFLAGS='$(CROSS_CPPFLAGS)' \
		$(addprefix $(BUILD)/aarch64/,libnanolap.so guest/nanolap guest/init guest/loops)
	$(TEST_ENV) $(BUILD)/pmu-tests --verbose $(TEST_FLAGS)
HEAVY_SUITES += test-pmu
