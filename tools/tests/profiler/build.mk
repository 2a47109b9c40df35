# The profiler's test programs, each built in the ways that it has to see through.

PROFILED := build/tests/profiler
FAR_BUILDS := far far-static far-no-id far-renamed far-renamed-no-id far.so far-renamed.so
SUMS_BUILDS := $(addprefix sums-,gcc gcc-lto gcc-split gcc-O0 clang clang-split stripped dwz)
STATICS_BUILDS := $(addprefix statics-,gcc gcc-lto gcc-split gcc-dwarf4-no-pie gcc-no-g g++ \
	g++-lto g++-types clang clang-split clang-no-g clang++ debug-file stripped dwz fortran)
PROFILED_PROGRAMS := $(addprefix $(PROFILED)/,$(FAR_BUILDS) $(SUMS_BUILDS) $(STATICS_BUILDS) \
	far-padded)
LANGUAGE_PROGRAMS := $(addprefix $(PROFILED)/,far-rust far-go ranks)
LANGUAGE_PACKAGES := rustc golang-go nodejs mpich libmpich-dev

if_named = $(if $(findstring $(1),$(@F)),$(2))
announce = @mkdir -p $(@D) && echo "  BUILD   $@"

$(addprefix $(PROFILED)/,$(FAR_BUILDS)): tools/tests/profiler/far.c
	$(announce) && $(CC) -O2 -g -D_GNU_SOURCE -Wall -pthread -o $@ $< \
		$(call if_named,static,-static -DSTATIC) $(call if_named,renamed,-DREADER=renamed_reader) \
		$(call if_named,no-id,-Wl$(comma)--build-id=none) $(call if_named,.so,-shared -fPIC) -ldl

$(PROFILED)/sums-%: tools/tests/profiler/sums.cpp
	$(announce) && $(or $(call if_named,clang,clang++),g++) -O2 -g -Wall -c -o $@.o $< \
		$(call if_named,lto,-flto) $(call if_named,split,-gsplit-dwarf) $(call if_named,O0,-O0)
	@g++ -O2 -g $(call if_named,lto,-flto) -o $@ $@.o

$(PROFILED)/sums-stripped: $(PROFILED)/sums-gcc
	$(announce) && objcopy --only-keep-debug $< $@.debug
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(PROFILED)/sums-dwz: $(PROFILED)/sums-gcc
	$(announce) && cp $< $@ && cp $< $@.twin && dwz -m $(abspath $@).common $@ $@.twin

# Each is named after its compiler and its options.
$(PROFILED)/statics-%: tools/tests/profiler/statics.c
	$(announce) && $(firstword $(subst -, ,$*)) -O2 -g -Wall $(call if_named,++,-x c++) -c -o $@.o $< \
		$(call if_named,lto,-flto) $(call if_named,split,-gsplit-dwarf) $(call if_named,no-g,-g0) \
		$(call if_named,dwarf4,-gdwarf-4) $(call if_named,types,-fdebug-types-section)
	@g++ -O2 $(call if_named,lto,-g -flto) $(call if_named,no-pie,-no-pie) -o $@ $@.o

$(PROFILED)/statics-debug-file: $(PROFILED)/statics-gcc
	$(announce) && objcopy --only-keep-debug $< $@.debug
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(PROFILED)/statics-stripped: $(PROFILED)/statics-gcc
	$(announce) && strip -o $@ $<

$(PROFILED)/statics-dwz: $(PROFILED)/statics-g++
	$(announce) && cp $< $@ && cp $< $@.twin && dwz -m $(abspath $@).common $@ $@.twin

$(PROFILED)/statics-fortran: tools/tests/profiler/statics.f90
	$(announce) && gfortran -O2 -g -Wall -cpp -ffree-line-length-none -no-pie -J $(@D) -o $@ $<

$(OUT)/tests/statics_test: $(call objects,tools/tests/numachip/statics_test.c $(COMMON_SOURCES) \
		tools/numachip/target/proc.c $(patsubst %,tools/numachip/profiler/%.c,address_table \
		elf_file frame_rules instructions object object_file source symbols variables)) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -lcmocka -lm -ldw -lelf -liberty -lz -ldl

sanitized: $(OUT)/tests/statics_test

# Its checksum is that of the debug file with zeros after it, which the test adds again.
$(PROFILED)/far-padded: $(PROFILED)/far-no-id
	$(announce) && objcopy --only-keep-debug $< $@.debug && truncate -s 100M $@.debug
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@ && truncate -s 1M $@.debug

$(PROFILED)/far-rust: tools/tests/profiler/far.rs
	$(announce) && /usr/bin/rustc -O -g -D warnings -o $@ $<

$(PROFILED)/far-go: tools/tests/profiler/far.go
	$(announce) && export GOCACHE=$(CACHE)/go && /usr/bin/go vet $< && /usr/bin/go build -o $@ $<

$(PROFILED)/ranks: tools/tests/profiler/ranks.c
	$(announce) && mpicc.mpich -O2 -g -Wall -o $@ $<
