# The hooks of -finstrument-functions. They are a library apart, so that libnanolap needs no
# demangler and exports only names of its own.
FUNCTION_SOURCES := $(call sources,runtime/functions) runtime/functions/stack.S

all: $(BUILD)/libnanolap-functions.so

# The sanitizers do not know of its own stack.
$(call objects,$(FUNCTION_SOURCES)): FILE_FLAGS := -fno-sanitize=all

$(BUILD)/libnanolap-functions.so: $(call objects,$(FUNCTION_SOURCES)) $(BUILD)/libnanolap.so
	@echo "  LD  $@"
	@$(LINK) -shared $^ -o $@ -Wl,-z,now,-z,nodelete,--exclude-libs,ALL -liberty

# The other architecture has no demangler to link with.
cross-parts: $(call objects,$(FUNCTION_SOURCES))
