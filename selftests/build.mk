# SPDX-License-Identifier: GPL-2.0
# The selftests, which run in the guest.

KSELFTEST := $(CACHE)/linux/tools/testing/selftests
SELFTEST_OPTIONS := -isystem $(KSELFTEST) \
	-Wno-sign-compare
SELFTESTS := $(patsubst %.c,build/%,$(wildcard selftests/*_test.c))
SELFTEST_OBJS := $(call objects,selftests/pmu.c selftests/emulated.c selftests/cost.c) $(EMU_OBJ)

build/obj/selftests/%.o: C_OPTIONS += $(SELFTEST_OPTIONS)

build/selftests/%: build/obj/selftests/%.o $(SELFTEST_OBJS)
	$(link)

helper-module-%: module-%
	@mkdir -p build/modules/$*/test_modules
	@ln -sf $(abspath $(wildcard selftests/test_modules/*)) build/modules/$*/test_modules
	@$(MAKE) -s -C $(CACHE)/kernels/$*/headers M=$(CURDIR)/build/modules/$*/test_modules modules

.PHONY: linux-source selftests

linux-source:
	@$(SETUP)/linux-source.sh

selftests: linux-source guest-programs
	@$(MAKE) -s FILES_ONLY=1 $(SELFTESTS)
