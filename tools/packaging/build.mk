# SPDX-License-Identifier: GPL-2.0
# Installing, packages, and the series for the kernel's tree.

DKMS_NAME := numachip-pmu
DRIVER_DIR = $(prefix)/src/$(DKMS_NAME)-$(VERSION)

.PHONY: stage-driver install-tools install uninstall deb patches check-packages check-patches \
	check-debian

stage-driver:
	install -D -m 644 -t $(DESTDIR)$(DRIVER_DIR)/drivers/perf/numachip $(MODULE_SOURCES)
	install -D -m 644 -t $(DESTDIR)$(DRIVER_DIR)/include/linux include/linux/*.h
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' dkms.conf \
		>$(DESTDIR)$(DRIVER_DIR)/dkms.conf

MANIFEST = $(datadir)/numachip/installed-files

# $(call install-staged,ACTION,TARGETS)
install-staged = stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
	$(MAKE) -s $(2) DESTDIR="$$stage" && \
	tools/packaging/install.sh $(1) "$(DESTDIR)" $(MANIFEST) "$$stage"

# With a DESTDIR, files are only staged, and the rest is left to whoever installs them.
live = test -n "$(DESTDIR)" ||
live-as-root = $(live) test "$$(id -u)" != 0 ||

install-tools:
	+@$(call install-staged,add,stage-tools)
	@$(live-as-root) /sbin/ldconfig

# The first copy stops at any conflict, before the old driver goes. The second drops old files.
install: tools
	@$(live) tools/packaging/dkms.sh check $(DRIVER_DIR)
	+@$(call install-staged,add,stage-tools stage-driver)
	@$(live) tools/packaging/dkms.sh remove $(DRIVER_DIR)
	+@$(call install-staged,replace,stage-tools stage-driver)
	@$(live) /sbin/ldconfig
	@$(live) tools/packaging/dkms.sh install $(DRIVER_DIR)

uninstall:
	@$(live-as-root) test ! -f $(MANIFEST) || tools/packaging/dkms.sh remove $(DRIVER_DIR)
	@$(live-as-root) test ! -f $(MANIFEST) || systemctl -q disable --now numachip 2>/dev/null || true
	@tools/packaging/install.sh remove "$(DESTDIR)" $(MANIFEST)
	@$(live-as-root) /sbin/ldconfig

deb:
	@tools/packaging/deb.sh $(VERSION) build/deb $(TOOL_PACKAGES)

patches:
	@test -n "$(KSRC)" || { echo "usage: make patches KSRC=<a kernel's source tree>" >&2; exit 2; }
	@$(SETUP)/packages.sh git unifdef python3
	@tools/packaging/patches.py $(KSRC) build/patches

check-packages: qemu kernel-6.1 deb
	@tools/packaging/debian-root.sh $(TOOL_PACKAGES)
	@tools/packaging/deb.sh $(VERSION).1 build/deb-next $(TOOL_PACKAGES)
	@tools/tests/run.py --verbose packages

check-patches: qemu selftests
	@$(SETUP)/linux-source.sh newest
	@$(SETUP)/packages.sh flex bison bc libelf-dev rsync python3-sphinx python3-yaml
	@$(MAKE) -s patches KSRC=$(CACHE)/linux-newest
	@tools/tests/run.py --verbose patches

BUILD_IN_CHROOT = make tools && make modules KDIR=$$(echo /usr/src/linux-headers-*-amd64)
check-debian:
	@tools/packaging/chroot.sh bullseye '$(BUILD_IN_CHROOT)' linux-headers-amd64
	@tools/packaging/chroot.sh trixie '$(BUILD_IN_CHROOT)' linux-headers-amd64
	@tools/packaging/chroot.sh trixie 'make demo'
