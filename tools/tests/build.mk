# SPDX-License-Identifier: GPL-2.0
# Running the tests and the linters.

TEST_PACKAGES := libcmocka-dev python3-pytest tmux procps pkg-config libdevel-nytprof-perl
BROWSER_PACKAGES := chromium chromium-driver python3-selenium fonts-dejavu-core
MORE_TEST_PACKAGES := clang libclang-rt-dev $(BROWSER_PACKAGES) sysbench mbw gfortran libcap2-bin dwz
TOOL_TESTS = $(addprefix $(OUT)/tests/,catalog_test tally_test library_test meter_test \
	interval_test heap_test episodes_of papi_reader marked example vendor_program vendor_helpers)
TEST_PROGRAMS := $(addprefix build/tests/,model_test chip2_test scenario_test trace_test workload marked allocator)
MORE_TEST_PROGRAMS := $(addprefix build/tests/,sweep remap faults patterns jacobi catalog_fuzz serve_fuzz \
	recording_fuzz papi_reader solver touches sharers signal_log marked_fortran large_kernel.so) \
	build/tests/tagged $(PROFILED_PROGRAMS) \
	$(patsubst tools/tests/examples/%,build/tests/%,$(basename $(wildcard tools/tests/examples/blind/*)))

build/tests/model_test build/tests/chip2_test: build/tests/%: \
		$(call objects,tools/tests/emulator/%.c) $(MODEL_OBJS)
	$(link) -lcmocka

build/tests/scenario_test build/tests/trace_test: build/tests/%: \
		$(call objects,tools/tests/emulator/%.c tools/tests/emulator/rig.c) $(MODEL_OBJS)
	$(link) -lcmocka

$(OUT)/tests/library_test $(OUT)/tests/meter_test: $(OUT)/tests/%: \
		$(call objects,tools/tests/lib/%.c tools/tests/lib/fixture.c) $(EMU_OBJ) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -lcmocka -lm

$(OUT)/tests/catalog_test $(OUT)/tests/tally_test: $(OUT)/tests/%: \
		$(call objects,tools/tests/lib/%.c $(LIBRARY_SOURCES))
	$(link) -ljansson -lcmocka -lm

$(OUT)/tests/interval_test: $(call objects,tools/tests/numachip/interval_test.c $(COMMON_SOURCES) \
		$(patsubst %,tools/numachip/data/%.c,histogram interval model packing run schema)) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -lcmocka -lm

$(OUT)/tests/heap_test: $(call objects,tools/tests/numachip/heap_test.c $(COMMON_SOURCES) \
		$(patsubst %,tools/numachip/profiler/%.c,heap preload block_history)) $(LIBRARY) \
		| $(HEAP_LIBRARIES)
	$(link) $(WITH_LIBRARY) -lcmocka -lm

$(OUT)/tests/episodes_of: $(call objects,tools/tests/numachip/episodes_of.c $(COMMON_SOURCES) \
		$(wildcard $(patsubst %,tools/numachip/%/*.c,diagnosis output dashboard data target))) \
		$(LIBRARY)
	$(link) $(WITH_LIBRARY) -ljansson -lz -lm

build/tests/allocator: $(call objects,tools/tests/numachip/allocator.c)
	$(link)

# These two are built as they were for the release, and run on today's libraries.
$(call objects,tools/lib/example.c tools/tests/compat/vendor_program.c): \
	C_OPTIONS := -Itools/tests/released/include $(C_OPTIONS)

$(OUT)/tests/example: $(call objects,tools/lib/example.c) $(LIBRARY)
	$(link) $(WITH_LIBRARY)

$(OUT)/tests/vendor_%: $(call objects,tools/tests/compat/vendor_%.c) $(LIBRARIES)
	$(link) -L$(OUT)/lib -lnumachip_user $(RUNPATH)

$(OUT)/tests/papi_reader: $(call objects,tools/tests/bindings/papi_reader.c) $(LIBRARIES)
	$(link) -Wl,--no-as-needed $(WITH_LIBRARY) -lnumachip-sde -lpapi

$(call objects,tools/tests/bindings/marked.c): C_OPTIONS += -fopenmp
$(OUT)/tests/marked: $(call objects,tools/tests/bindings/marked.c) $(LIBRARY)
	$(link) -fopenmp $(WITH_LIBRARY)

build/tests/marked_fortran: tools/bindings/fortran/numachip.f90 tools/tests/bindings/marked.f90 \
		$(LIBRARY)
	@mkdir -p $(@D) && echo "  FC      $@" && gfortran -std=f2018 -Wall -Wextra -Werror -J $(@D) \
		-o $@ $(filter %.f90,$^) $(WITH_LIBRARY)

build/tests/sharers: $(call objects,tools/tests/numachip/sharers.c)
	$(link)

build/tests/signal_log: $(call objects,tools/tests/numachip/signal_log.c)
	$(link) -static

build/tests/large_kernel.so: $(call objects,tools/tests/numachip/large_kernel.c)
	$(link) -shared -ldl

build/tests/workload: $(call objects,tools/tests/numachip/workload.c) $(EMU_OBJ)
	$(link) -static

build/tests/touches: tools/tests/numachip/touches.cpp
build/tests/solver: tools/tests/examples/solver.cpp
build/tests/touches build/tests/solver:
	@mkdir -p $(@D) && echo "  CXX     $@" && $(CXX) -O2 -g -Wall -Wextra -fopenmp -o $@ $<

# Its instructions run at the addresses in its symbol table, for the test of blame.
build/tests/sweep: $(call objects,tools/tests/emulator/sweep.c)
	$(link) -no-pie -lnuma

build/tests/tagged: $(call objects,tools/tests/emulator/tagged.c)
	$(link) -lnuma

# These were written without sight of the diagnosis's rules.
build/tests/blind/%: tools/tests/examples/blind/%.c tools/examples/team.c
	$(announce) && $(CC) -O2 -g -Wall -Wextra -D_GNU_SOURCE -pthread -fopenmp -o $@ $< \
		$(if $(shell grep -l team.h $<),tools/examples/team.c) -lm
build/tests/blind/%: tools/tests/examples/blind/%.cpp
	$(announce) && $(CXX) -O2 -g -Wall -Wextra -pthread -fopenmp -o $@ $<

build/tests/jacobi: C_OPTIONS += -fopenmp
build/tests/jacobi: $(call objects,tools/tests/examples/jacobi.c)
	$(link) -fopenmp

build/tests/faults build/tests/patterns: build/tests/%: \
		$(call objects,tools/tests/examples/%.c tools/examples/team.c)
	$(link) -lnuma

build/tests/remap: $(call objects,tools/tests/emulator/remap.c)
	$(link)

FUZZ_OPTIONS := -O1 -g $(SANITIZERS) -fsanitize=fuzzer
fuzzed = $(patsubst %.c,build/fuzz/%.o,$(1))
link_fuzzer = @mkdir -p $(@D) && echo "  LD      $@" && clang $(FUZZ_OPTIONS) -o $@ $(filter %.o,$^)

build/fuzz/%.o: %.c Makefile
	@mkdir -p $(@D) && echo "  CLANG   $<"
	@clang $(C_OPTIONS) $(FUZZ_OPTIONS) -MMD -MP -c -o $@ $<

$(call fuzzed,tools/lib/model.c): $(wildcard tools/lib/metrics*.json)
$(call fuzzed,tools/numachip/dashboard/assets.c): $(wildcard tools/numachip/dashboard/*)
-include $(shell find build/fuzz -name '*.d' 2>/dev/null)

build/tests/catalog_fuzz: $(call fuzzed,tools/tests/lib/catalog_fuzz.c $(LIBRARY_SOURCES))
	$(link_fuzzer) -ljansson

build/tests/serve_fuzz: $(call fuzzed,tools/tests/numachip/serve_fuzz.c \
		tools/numachip/serve/parse.c tools/numachip/serve/query.c)
	$(link_fuzzer)

build/tests/recording_fuzz: $(call fuzzed,tools/tests/numachip/recording_fuzz.c $(COMMON_SOURCES) \
		$(wildcard $(patsubst %,tools/numachip/%/*.c,diagnosis output \
		dashboard data target))) $(LIBRARY)
	$(link_fuzzer) $(WITH_LIBRARY) -ljansson -lz -lm

BENCH_OPTIONS := $(SELFTEST_OPTIONS) -Iselftests
build/obj/tools/tests/bench/%.o: C_OPTIONS += $(BENCH_OPTIONS)
build/bench/%: build/obj/tools/tests/bench/%.o build/obj/tools/tests/bench/subject.o $(SELFTEST_OBJS)
	$(link)

build/bench/markers: build/obj/tools/tests/bench/markers.o $(SELFTEST_OBJS) $(LIBRARY)
	$(link) $(WITH_LIBRARY)

build/bench/recorded: build/obj/tools/tests/bench/recorded.o
	$(link)

build/bench/profiled: build/obj/tools/tests/bench/profiled.o $(EMU_OBJ)
	$(link)

module-debug: export CONFIG_NUMACHIP_PMU_KUNIT_TEST := m

.PHONY: test-programs more-test-programs sanitized check check-rest check-debug check-all \
	check-kernels soak mutants bench check-boots check-diagnosis check-languages check-scale \
	check-slurm lint

test-programs: qemu helper-module-6.12 selftests
	@$(SETUP)/packages.sh $(TEST_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 $(TEST_PROGRAMS)
	@$(MAKE) -s FILES_ONLY=1 SANITIZE=1 sanitized

more-test-programs: test-programs helper-module-6.1
	@$(SETUP)/packages.sh $(MORE_TEST_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 $(MORE_TEST_PROGRAMS)
	@tools/perf/build.sh
	@tools/tests/prometheus.sh
	@tools/tests/javascript.sh

sanitized: $(PROGRAMS) $(TOOL_TESTS)

# SUITES may name any of them.
check: test-programs $(if $(SUITES),more-test-programs) \
		$(if $(filter debug%,$(SUITES)),helper-module-debug)
	@tools/tests/run.py $(SUITES)

check-rest: more-test-programs
	@tools/tests/run.py --rest

# Building this kernel and running under it take half an hour on two slow cores: too long for CI.
check-debug: qemu helper-module-debug selftests
	@tools/tests/run.py debug-faults debug debug-virtual \
		debug-second-faults debug-second debug-second-virtual

check-all: check check-rest check-debug

MORE_KERNELS := 5.10 6.1-rt numaconnect newest
check-kernels: more-test-programs $(MORE_KERNELS:%=helper-module-%)
	@tools/tests/run.py $(MORE_KERNELS) $(MORE_KERNELS:=-races) $(MORE_KERNELS:=-virtual) \
		$(MORE_KERNELS:=-isolation) 5.10-names 6.1-rt-names numaconnect-boot numaconnect-ibs \
		$(foreach kernel,6.1 $(MORE_KERNELS),$(addprefix second-$(kernel),-races -virtual) second-$(kernel)) \
		numaconnect-second-boot

check-diagnosis: more-test-programs
	@tools/tests/run.py measured8-5 measured2-5 costs inferred-all \
		$(patsubst %,diagnosis-%-5,roomy cramped8 cramped2) owners-5 diff gate healthy-hour \
		$(patsubst %,diagnosis-%-second,roomy cramped8 cramped2) measured-second demo-second

check-languages: test-programs
	@$(SETUP)/packages.sh $(LANGUAGE_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 $(LANGUAGE_PROGRAMS)
	@tools/tests/run.py languages

check-slurm: machine
	@$(SETUP)/packages.sh $(TEST_PACKAGES) slurmctld slurmd slurm-client munge systemd
	@tools/tests/run.py slurm

soak: machine selftests
	@tools/tests/run.py --verbose soak soak-second

mutants: qemu helper-module-6.12 selftests
	@tools/tests/mutants.py $(CACHE)/kernels/6.12/headers $(MUTANTS)

bench: machine linux-source
	@$(SETUP)/packages.sh jq time $(BROWSER_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 $(addprefix build/bench/,driver stat daemon markers recorded profiled) \
		build/tests/sweep
	@$(BOOT) --traffic profiles --virtual-time --chips 2 --cpus-per-chip 1 build/bench/driver
	@$(BOOT) --traffic profiles --virtual-time --chips 2 --cpus-per-chip 1 --model numachip2 \
		build/bench/driver
	@tools/tests/bench/tools.sh
	@tools/tests/bench/recorder.py
	@tools/tests/bench/recording.py
	@PYTHONPATH=tools/tests tools/tests/bench/dashboard.py
	@tools/tests/bench/traffic.py

BOOTS ?= 200
check-boots: machine
	@tools/tests/emulator/boots.sh $(BOOTS) --kernel $(KERNEL) --real-time $(MACHINE)

check-scale: machine linux-source
	@$(SETUP)/packages.sh $(TEST_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 build/bench/scale build/tests/sweep
	@tools/tests/bench/scale.sh
	@tools/tests/run.py tools-108 high-memory

# clang-tidy reads the headers of every library that the tools and their tests use.
lint: linux-source kernel-6.1 kernel-6.12 qemu tool-packages
	@$(SETUP)/packages.sh $(TEST_PACKAGES) libmpich-dev
	@tools/tests/lint.sh $(C_OPTIONS) $(BENCH_OPTIONS) -isystem /usr/include/x86_64-linux-gnu/mpich
