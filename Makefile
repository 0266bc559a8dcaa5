# `make` builds the command and the libraries, and installs nothing. Other targets are in mk/.
VERSION := 0.1.0
SOVERSION := 0
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# A list for -fsanitize=. Give each such build a BUILD folder of its own.
SANITIZE ?=
WERROR ?=

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
	-Wformat=2 -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DNANOLAP_VERSION='"$(VERSION)"' \
	-DNANOLAP_SOVERSION='"$(SOVERSION)"' -I. -Iprobes -Icollector -I$(BUILD)/generated
COMPILE = $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE_FLAGS) $(FILE_FLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE_FLAGS) $(LDFLAGS) -pthread

sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

# runtime/host/ runs only inside a probed program; the rest of runtime/ serves the command too.
HOST_SOURCES := $(call sources,runtime/host) $(wildcard runtime/host/*.S)
CORE_SOURCES := $(call sources,runtime $(addprefix collector/,base trace expr metrics timeline session))
API_SOURCES := $(call sources,collector/session/api)
TOOL_SOURCES := $(call sources,$(addprefix collector/,profile formats report report/*))
CLI_SOURCES := $(call sources,collector/cli)

LIBRARY_OBJECTS := $(call objects,$(HOST_SOURCES) $(CORE_SOURCES) $(API_SOURCES))
TOOL_OBJECTS := $(call objects,$(CORE_SOURCES) $(TOOL_SOURCES))
LIBRARY_LIBS := -lm
TOOL_LIBS := -ljansson -lsqlite3 -lelf -lexpat -lz -lcsv -liberty -lm
ALLOCATOR := $(if $(SANITIZE),,-ljemalloc)

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/nanolap $(BUILD)/libnanolap.so $(BUILD)/libnanolap.a

include $(sort $(wildcard mk/*.mk))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) $(WARNINGS) -fPIC -fvisibility=hidden -fno-math-errno -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	@echo "  AS  $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/nanolap: $(call objects,$(CLI_SOURCES)) $(TOOL_OBJECTS)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ -Wl,--as-needed $(TOOL_LIBS) -Wl,--no-as-needed $(ALLOCATOR)

# Bound at load time, because a probe must not enter the dynamic linker. Never unloaded, because
# patched code refers to it.
$(BUILD)/libnanolap.so.$(VERSION): $(LIBRARY_OBJECTS) runtime/libnanolap.map
	@echo "  LD  $@"
	@$(LINK) -shared $(LIBRARY_OBJECTS) -o $@ -Wl,-soname,libnanolap.so.$(SOVERSION) \
		-Wl,-z,now,-z,nodelete,--as-needed,--version-script=runtime/libnanolap.map $(LIBRARY_LIBS)

$(BUILD)/libnanolap.so: $(BUILD)/libnanolap.so.$(VERSION)
	@ln -sf $(<F) $@.$(SOVERSION)
	@ln -sf $(<F) $@

# One object with its inner names made local, so that none can clash with the host's.
$(BUILD)/libnanolap.a: $(LIBRARY_OBJECTS)
	@echo "  AR  $@"
	@$(CC) -r -nostdlib $^ -o $(BUILD)/obj/nanolap.o
	@$(OBJCOPY) --localize-hidden $(BUILD)/obj/nanolap.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/nanolap.o

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
