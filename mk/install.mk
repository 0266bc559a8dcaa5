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

test-install: all $(BUILD)/install-tests
	$(TEST_ENV) $(BUILD)/install-tests $(TEST_FLAGS)
HEAVY_SUITES += test-install
