# SPDX-License-Identifier: GPL-2.0
# Installing, packages, and the series for the kernel's tree.

DKMS_NAME := numachip-pmu
DRIVER_DIR = $(prefix)/src/$(DKMS_NAME)-$(VERSION)

.PHONY: install install-driver-source uninstall deb patches check-packages check-patches

install-driver-source:
	install -D -m 644 -t $(DESTDIR)$(DRIVER_DIR)/drivers/perf/numachip $(MODULE_SOURCES)
	install -D -m 644 -t $(DESTDIR)$(DRIVER_DIR)/include/linux include/linux/*.h
	install -D -m 644 -t $(DESTDIR)$(DRIVER_DIR)/include/uapi/linux include/uapi/linux/*.h
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' dkms.conf \
		>$(DESTDIR)$(DRIVER_DIR)/dkms.conf

# With a DESTDIR, files are only staged, and DKMS is left to whoever installs them.
install: install-tools install-driver-source
	@test -n "$(DESTDIR)" || tools/packaging/dkms.sh install $(DRIVER_DIR)

# Remove what an install puts in place, by staging one and going through it.
uninstall:
	@test -n "$(DESTDIR)" || tools/packaging/dkms.sh remove $(DRIVER_DIR)
	@rm -rf build/stage
	@$(MAKE) -s install DESTDIR=$(CURDIR)/build/stage
	find build/stage ! -type d -printf '$(DESTDIR)/%P\0' | xargs -0 rm -f
	find build/stage -depth -type d -printf '$(DESTDIR)/%P\0' | \
		grep -zE '/(doc/numachip|$(DKMS_NAME)-$(VERSION))(/[a-z/]*)?$$' | \
		{ xargs -0 rmdir 2>/dev/null || true; }
	@rm -rf build/stage
	@$(refresh-library-cache)

deb:
	@tools/packaging/deb.sh $(VERSION) build/deb $(TOOL_PACKAGES)

patches:
	@test -n "$(KSRC)" || { echo "usage: make patches KSRC=<a kernel's source tree>" >&2; exit 2; }
	@$(SETUP)/packages.sh git unifdef python3
	@tools/packaging/patches.py $(KSRC) build/patches

check-packages: qemu kernel-6.1 deb
	@tools/packaging/debian-root.sh $(TOOL_PACKAGES)
	@tools/packaging/deb.sh $(VERSION).1 build/deb-next $(TOOL_PACKAGES)
	@tools/testing/run.py --verbose packages

check-patches: qemu linux-source guest-programs
	@$(SETUP)/packages.sh flex bison bc libelf-dev rsync python3-sphinx python3-yaml
	@$(MAKE) -s patches KSRC=$(CACHE)/linux
	@tools/testing/run.py --verbose patches
