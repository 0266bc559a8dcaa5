# Preloaded only to count allocations. Without builtins, so that no call here becomes one to itself.
ALLOC_OBJECTS := $(call objects,$(call sources,runtime/alloc))
$(ALLOC_OBJECTS): FILE_FLAGS := -fno-builtin -fno-sanitize=all

$(BUILD)/libnanolap-alloc.so: $(ALLOC_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -o $@ -Wl,-z,now
all: $(BUILD)/libnanolap-alloc.so
