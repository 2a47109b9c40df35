# SPDX-License-Identifier: GPL-2.0

define HELP
make modules [KDIR=headers]    build the driver, by default for the running kernel
make tools                     build libnumachip and the numachip command
make install|uninstall         the tools, and the driver through DKMS; take prefix= and DESTDIR=
make install-tools             the tools alone
make deb                       write Debian packages into build/deb
make patches KSRC=tree         write a series for the kernel into build/patches
make perf-patch                write a patch that adds the events and metrics to perf
make demo                      boot an emulated machine, and find out why programs are slow
make dashboard                 run the examples there in turn, and serve the dashboard
make shell                     a prompt in that machine
make run CMD='...'             run one command there
make check                     test the driver and the tools on Debian's 6.12
make check-all                 add 6.1, real programs and the browser (check-rest), and check-debug
make check-debug               run the selftests and KUnit under KASAN and lockdep
make check-kernels             run the selftests on four more kernels
make soak|mutants|check-scale  run the long ones
make check-diagnosis           diagnose each test program five times, and try diff
make check-languages           profile programs in Rust, Go and JavaScript, and an MPI job
make check-boots [BOOTS=200]   boot the machine many times
make check-packages            try the packages in a chroot and a guest
make check-slurm               try the prolog and epilog under Debian's Slurm, in a guest
make check-debian              build in chroots of Debian 11 and 13
make check-patches             apply, build and boot the series
make bench                     measure what counting costs
make lint                      run every linter
make clean                     remove build/; the cache stays

KERNEL=5.10|6.1|6.1-rt|6.12|debug|numaconnect|newest picks the guest's kernel,
and MACHINE='--chips 8 --model numachip2' its shape: see tools/emulator/boot.py --help.
endef

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DEFAULT_GOAL := modules
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: help modules clean FORCE

# Most goals install packages and then start a make for their files. Two of those must never run
# at once, so goals go one after another, and only those inner makes use -j: by default, every core.
ifndef FILES_ONLY
.NOTPARALLEL:
else ifeq ($(filter -j%,$(shell echo "$$MAKEFLAGS")),)
MAKEFLAGS += -j$(shell nproc)
endif

CACHE := $(or $(NUMACHIP_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/numachip-pmu)

help:
	@:$(info $(HELP))

clean:
	rm -rf build

# The driver. Kbuild puts objects beside their sources, so each kernel gets a
# directory of links to them.

KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= build/modules/$(notdir $(realpath $(KDIR)))
MODULE_SOURCES := $(wildcard drivers/perf/numachip/*)

modules:
	@test -f $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	@mkdir -p $(MODULE_DIR)
	@find $(MODULE_DIR) -maxdepth 1 -xtype l -delete
	@ln -sf $(abspath $(MODULE_SOURCES)) $(MODULE_DIR)
	$(MAKE) -C $(KDIR) M=$(abspath $(MODULE_DIR)) NUMACHIP_INCLUDE=$(CURDIR)/include modules
	@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,echo "Built numachip_pmu.ko and numachip2_pmu.ko in $(MODULE_DIR)")

# User-space C.

CFLAGS ?= -O2 -g
C_OPTIONS = -std=gnu11 -D_GNU_SOURCE -Iinclude -pthread \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers

# SANITIZE=1 builds a second copy, with ASan and UBSan.
OUT := build$(if $(SANITIZE),/asan)
override CFLAGS += $(if $(SANITIZE),$(SANITIZERS))
# UBSan traps, and ASan tells where. UBSan's own library doubles a program's start in the guest.
SANITIZERS := -fsanitize=address,undefined -fsanitize-undefined-trap-on-error

comma := ,
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))
link = @mkdir -p $(@D) && echo "  LD      $@" && \
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(LDLIBS)

$(OUT)/obj/%.o: %.c Makefile
	@mkdir -p $(@D) && echo "  CC      $<"
	@$(CC) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)

include tools/build.mk
include tools/examples/build.mk
include tools/emulator/build.mk
include selftests/build.mk
include tools/tests/profiler/build.mk
include tools/tests/build.mk
include tools/packaging/build.mk
