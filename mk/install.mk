PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

# As NAME='value', for a script.
passed = $(foreach name,$(1),$(name)='$(subst ','\'',$($(name)))')
INSTALL_ENV = $(call passed,BUILD VERSION SOVERSION DESTDIR BINDIR LIBDIR INCLUDEDIR DATADIR)

.PHONY: install uninstall deb test-install
install: all
install uninstall:
	@$(INSTALL_ENV) scripts/install-files $@

deb:
	@scripts/install-deps build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(BUILD)/deb/debian/nanolap PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	@$(call passed,BUILD VERSION SOVERSION) scripts/make-deb

INSTALL_TEST_OBJECTS := $(call objects,$(call sources,tests/install))
$(INSTALL_TEST_OBJECTS): FILE_FLAGS := -O0
$(INSTALL_TEST_OBJECTS): WARNINGS := -Wall

$(BUILD)/install-tests: $(INSTALL_TEST_OBJECTS) \
		$(call objects,tests/support/shell.c collector/base/array.c)
	@echo "  LD  $@"
	@$(LINK) $^ -o $@ -lcriterion -ljansson

test-install: all $(BUILD)/install-tests
	$(TEST_ENV) $(BUILD)/install-tests --timeout 300 $(TEST_FLAGS)
HEAVY_SUITES += test-install
