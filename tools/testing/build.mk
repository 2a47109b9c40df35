# SPDX-License-Identifier: GPL-2.0
# Running the tests and the linters.

KERNELS := 6.1 6.12 debug
TEST_PACKAGES := libcmocka-dev
HOST_TESTS := build/tests/model_test

build/tests/%: LDLIBS += -lcmocka
build/tests/model_test: $(call objects,tools/emulator/tests/model_test.c) $(MODEL_OBJS)
	$(link)

BENCH_OPTIONS := $(SELFTEST_OPTIONS) -Iselftests
build/obj/tools/testing/bench/%.o: C_OPTIONS += $(BENCH_OPTIONS)
build/bench/%: build/obj/tools/testing/bench/%.o $(SELFTEST_OBJS)
	$(link)

module-debug: export CONFIG_NUMACHIP_PMU_KUNIT_TEST := m

.PHONY: host-tests check soak mutants bench check-scale lint

host-tests: guest-programs
	@$(SETUP)/packages.sh $(TEST_PACKAGES)
	@$(MAKE) -s $(HOST_TESTS)

check: qemu $(KERNELS:%=helper-module-%) selftests host-tests
	@tools/testing/run.py $(SUITES)

soak: machine selftests
	@tools/testing/run.py --verbose soak

mutants: qemu helper-module-6.12 selftests
	@tools/testing/mutants.py $(CACHE)/kernels/6.12/headers $(MUTANTS)

bench: machine
	@$(MAKE) -s build/bench/driver
	@$(BOOT) --virtual-time --chips 2 --cpus-per-chip 1 build/bench/driver

check-scale: machine
	@$(MAKE) -s build/bench/scale
	@tools/testing/bench/scale.sh

lint: linux-source kernel-6.1 kernel-6.12 qemu
	@tools/testing/lint.sh $(C_OPTIONS) $(BENCH_OPTIONS)
