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

# The command, the library and the tests' programs, all under ThreadSanitizer. Its reports go to
# files, since a host's status and messages are not always looked at.
THREADS_BUILD = $(abspath $(BUILD))/tsan
# Under TSan a recorded host does not listen, TSan's own thread outlives the host's last, and a
# forked child cannot start threads.
THREADS_FILTER ?= @(session|control)/!(*_under_record_too|exit_ends_the_trace|children_reach_*)
THREADS_OPTIONS = log_path=$(THREADS_BUILD)/race die_after_fork=0 report_thread_leaks=0 \
	exitcode=0 atexit_sleep_ms=0 suppressions=$(CURDIR)/tests/model/races.txt
test-threads: $(BUILD)/tests
	@$(MAKE) all BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g'
	@printf '#!/bin/sh\nexec %s -g -fsanitize=thread "$$@"\n' "$$(command -v $(CC))" >$(THREADS_BUILD)/cc
	@chmod +x $(THREADS_BUILD)/cc && rm -f $(THREADS_BUILD)/race.*
	$(TEST_ENV) NANOLAP_BUILD=$(THREADS_BUILD) NANOLAP_SANITIZE=thread \
		TSAN_OPTIONS="$(THREADS_OPTIONS)" \
		$(BUILD)/tests --filter '$(THREADS_FILTER)' $(TEST_FLAGS)
	@cat $(THREADS_BUILD)/race.* 2>/dev/null | awk -f tests/model/races.awk
HEAVY_SUITES += test-threads
