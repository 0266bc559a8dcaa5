# Checks of the lock-free parts, and of what they take from other processes.
wrapped = $(foreach name,$(1),-Wl,--wrap=$(name))
$(BUILD)/fuzz-pool: LDFLAGS += $(call wrapped,identity_exists identity_find_process \
	identity_find_thread system_read)
$(BUILD)/fuzz-control: LDFLAGS += $(call wrapped,shmctl)
$(BUILD)/fuzz-control: $(call objects,$(HOST_SOURCES))

$(BUILD)/model/verifier: tests/model/handoff.pml
	@mkdir -p $(@D)
	@echo "  CC  $@"
	@cd $(@D) && spin -a $(CURDIR)/$< && $(CC) -O1 -w -DSAFETY -DNOREDUCE -DMEMLIM=2000 pan.c -o $(@F)

.PHONY: test-model test-threads
test-model: $(BUILD)/model/verifier
	@cd $(<D) && $(CURDIR)/tests/model/check ./$(<F)
HEAVY_SUITES += test-model
