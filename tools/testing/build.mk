# SPDX-License-Identifier: GPL-2.0
# Running the tests and the linters.

KERNELS := 6.1 6.12 debug
TEST_PACKAGES := libcmocka-dev clang libclang-rt-dev tmux pkg-config chromium \
	chromium-driver python3-selenium fonts-dejavu-core
TOOL_TESTS = $(addprefix $(OUT)/tests/,catalog_test library_test papi_reader example vendor_program)
HOST_TESTS := build/tests/model_test build/tests/workload build/tests/catalog_fuzz \
	build/tests/serve_fuzz $(TOOL_TESTS)

build/tests/model_test: $(call objects,tools/emulator/tests/model_test.c) $(MODEL_OBJS)
	$(link) -lcmocka

$(OUT)/tests/%_test: $(OUT)/obj/tools/tests/%_test.o $(EMU_OBJ) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -lcmocka -lm

$(OUT)/tests/catalog_test: $(call objects,tools/tests/catalog_test.c $(LIBRARY_SOURCES))
	$(link) -ljansson -lcmocka -lm

$(OUT)/tests/example: $(call objects,tools/lib/example.c) $(LIBRARY)
	$(link) $(WITH_LIBRARY)

$(OUT)/tests/papi_reader: $(call objects,tools/tests/papi_reader.c) $(LIBRARIES)
	$(link) -Wl,--no-as-needed $(WITH_LIBRARY) -lnumachip-sde -lpapi

$(OUT)/tests/vendor_program: $(call objects,tools/tests/vendor_program.c) $(LIBRARIES)
	$(link) -L$(OUT)/lib -lnumachip_user $(RUNPATH)

build/tests/workload: $(call objects,tools/tests/workload.c) $(EMU_OBJ)
	$(link) -static

fuzzer = @mkdir -p $(@D) && echo "  FUZZER  $@" && clang -O1 -g $(C_OPTIONS) $(SANITIZERS) \
	-fsanitize=fuzzer -o $@ $(filter %.c,$^)

build/tests/catalog_fuzz: tools/tests/catalog_fuzz.c $(LIBRARY_SOURCES) $(wildcard tools/lib/*.h)
	$(fuzzer) -ljansson

build/tests/serve_fuzz: tools/tests/serve_fuzz.c $(wildcard tools/numachip/serve/parse.*)
	$(fuzzer)

BENCH_OPTIONS := $(SELFTEST_OPTIONS) -Iselftests
build/obj/tools/testing/bench/%.o: C_OPTIONS += $(BENCH_OPTIONS)
build/bench/%: build/obj/tools/testing/bench/%.o build/obj/tools/testing/bench/subject.o $(SELFTEST_OBJS)
	$(link)

module-debug: export CONFIG_NUMACHIP_PMU_KUNIT_TEST := m

.PHONY: host-tests sanitized check soak mutants bench check-scale lint

host-tests: guest-programs
	@$(SETUP)/packages.sh $(TEST_PACKAGES)
	@$(MAKE) -s $(HOST_TESTS)
	@$(MAKE) -s SANITIZE=1 sanitized
	@tools/perf/build.sh
	@tools/testing/prometheus.sh

sanitized: $(PROGRAMS) $(TOOL_TESTS)

check: qemu $(KERNELS:%=helper-module-%) selftests host-tests
	@tools/testing/run.py $(SUITES)

soak: machine selftests
	@tools/testing/run.py --verbose soak

mutants: qemu helper-module-6.12 selftests
	@tools/testing/mutants.py $(CACHE)/kernels/6.12/headers $(MUTANTS)

bench: machine linux-source
	@$(MAKE) -s build/bench/driver build/bench/stat build/bench/daemon
	@$(BOOT) --virtual-time --chips 2 --cpus-per-chip 1 build/bench/driver
	@tools/testing/bench/tools.sh

check-scale: machine linux-source
	@$(SETUP)/packages.sh tmux
	@$(MAKE) -s build/bench/scale
	@tools/testing/bench/scale.sh
	@tools/testing/run.py tools-108

lint: linux-source kernel-6.1 kernel-6.12 qemu
	@tools/testing/lint.sh $(C_OPTIONS) $(BENCH_OPTIONS)
