# SPDX-License-Identifier: GPL-2.0
# The library and the commands. build/ is laid out like an installed prefix.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
libdir ?= $(prefix)/lib
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
unitdir ?= $(prefix)/lib/systemd/system
mandir ?= $(datadir)/man
# Debian's Python looks in these places under /usr and /usr/local.
PYTHON = $(if $(filter /usr,$(prefix)),python3,$(notdir $(realpath /usr/bin/python3)))
pythondir ?= $(prefix)/lib/$(PYTHON)/dist-packages

TOOL_PACKAGES := build-essential libjansson-dev libncurses-dev libpapi-dev libevent-dev \
	libcap-dev libnuma-dev libdw-dev libiberty-dev libjsmn-dev zlib1g-dev libjs-dygraphs \
	libcapstone-dev python3-docutils

# Debian 11 has no dygraphs, and a PAPI that takes no events from libraries.
DEBIAN_11 := $(filter 11.%,$(shell cat /etc/debian_version 2>/dev/null))
ifdef DEBIAN_11
TOOL_PACKAGES := $(filter-out libjs-dygraphs libpapi-dev,$(TOOL_PACKAGES))
DYGRAPHS ?= $(CACHE)/dygraphs/usr/share/javascript/dygraphs
endif

DYGRAPHS ?= /usr/share/javascript/dygraphs
TOOL_OPTIONS := -Itools/lib/include -Itools/compat/include -iquote tools -iquote tools/numachip \
	-DNUMACHIP_VERSION='"$(VERSION)"' -DDYGRAPHS='"$(DYGRAPHS)"'
C_OPTIONS += -fPIC $(TOOL_OPTIONS)

# Programs find the library beside them, here and under any prefix. Packages set this to nothing.
RUNPATH ?= -Wl,-rpath,'$$ORIGIN/$(shell realpath -ms --relative-to=$(bindir) $(libdir)):$$ORIGIN/../lib'
WITH_LIBRARY = -L$(OUT)/lib -lnumachip $(RUNPATH)
BESIDE_LIBRARY = -L$(OUT)/lib -lnumachip $(if $(RUNPATH),-Wl$(comma)-rpath$(comma)'$$ORIGIN')
shared = -shared -Wl,-soname,$(@F),-z,defs,--version-script=$(filter %.map,$^)

TEXT_SOURCES := $(addprefix tools/common/,list.c suggest.c text.c)
COMMON_SOURCES := $(wildcard tools/common/*.c)
CLIENT_SOURCES := $(addprefix tools/compat/,client.c reply.c sockets.c)

LIBRARY := $(OUT)/lib/libnumachip.so
LIBRARY_SOURCES := $(filter-out %/example.c,$(wildcard tools/lib/*.c tools/lib/*/*.c)) \
	$(TEXT_SOURCES) tools/common/descriptors.c
LIBRARIES := $(LIBRARY) $(OUT)/lib/libnumachip_user.so $(if $(DEBIAN_11),,$(OUT)/lib/libnumachip-sde.so)
# One for each name that ld.so can give $PLATFORM.
HEAP_LIBRARY = $(OUT)/lib/numachip/$(1)/libnumachip-heap.so
HEAP_LIBRARIES := $(foreach platform,x86_64 haswell xeon_phi i686,$(call HEAP_LIBRARY,$(platform)))
PROGRAMS := $(OUT)/bin/numachip $(OUT)/bin/nc_perf $(OUT)/bin/nc_stat_d
MAN_PAGES := $(patsubst Documentation/man/%.rst,build/man/%,$(wildcard Documentation/man/*.rst))

$(call objects,tools/lib/model.c): $(wildcard tools/lib/metrics*.json)
$(call objects,tools/numachip/dashboard/assets.c): $(wildcard tools/numachip/dashboard/*)

$(OUT)/lib/%.so: $(OUT)/lib/%.so.1
	@ln -sf $(<F) $@

$(LIBRARY).1: $(call objects,$(LIBRARY_SOURCES)) tools/lib/libnumachip.map
	$(link) $(shared) -ljansson

$(OUT)/lib/libnumachip-sde.so.1: $(call objects,tools/bindings/papi/sde.c tools/common/text.c) \
		tools/bindings/papi/libnumachip-sde.map $(LIBRARY)
	$(link) $(shared) $(BESIDE_LIBRARY) -lsde

$(OUT)/lib/libnumachip_user.so.1: $(call objects,tools/compat/numachip_user.c tools/compat/helpers.c \
		$(CLIENT_SOURCES) tools/common/message.c tools/common/text.c) \
		tools/compat/libnumachip_user.map $(LIBRARY)
	$(link) $(shared) $(BESIDE_LIBRARY) -ldl

# It runs in other programs, so it has no sanitizers. Its wrappers rely on tail calls.
$(call HEAP_LIBRARY,x86_64): $(wildcard tools/preload/*) tools/common/heap_log.h tools/common/clock.h
	@mkdir -p $(@D) && echo "  LD      $@" && $(CC) $(C_OPTIONS) $(CPPFLAGS) \
		$(filter-out $(SANITIZERS),$(CFLAGS)) -O2 -fvisibility=hidden $(LDFLAGS) \
		-shared -Wl,-z,defs,-z,now -o $@ $(filter %.c,$^) -ldl

$(call HEAP_LIBRARY,haswell) $(call HEAP_LIBRARY,xeon_phi): | $(call HEAP_LIBRARY,x86_64)
	@mkdir -p $(@D) && ln -sf ../x86_64/$(@F) $@

$(call HEAP_LIBRARY,i686):
	@mkdir -p $(@D) && echo "  LD      $@" && $(CC) -m32 -shared -nostdlib -o $@ -x c /dev/null

$(OUT)/bin/numachip: $(call objects,$(wildcard tools/numachip/*/*.c tools/numachip/*/*/*.c) \
		$(COMMON_SOURCES)) $(LIBRARY) | $(HEAP_LIBRARIES)
	$(link) $(WITH_LIBRARY) -lnuma -ljansson -lncursesw -levent_core -lcap -lm \
		-ldw -lelf -liberty -lz -ldl

$(OUT)/bin/nc_stat_d: | $(OUT)/bin/numachip
	@ln -sf numachip $@

$(OUT)/bin/nc_perf: $(call objects,$(addprefix tools/compat/,nc_perf.c holder.c bank.c) \
		$(CLIENT_SOURCES) $(COMMON_SOURCES)) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -ldl

build/man/%: Documentation/man/%.rst
	@mkdir -p $(@D) && echo "  MAN     $@"
	@PATH=/usr/bin:$$PATH rst2man --strict $< $@

.PHONY: tool-packages tools stage-tools perf-patch

# Elsewhere than on Debian, the compiler says what is missing.
tool-packages:
	@! command -v dpkg-query >/dev/null || tools/emulator/setup/packages.sh $(TOOL_PACKAGES)
	@$(if $(DEBIAN_11),tools/packaging/dygraphs.sh)

tools: tool-packages
	@$(MAKE) -s FILES_ONLY=1 $(LIBRARIES) $(PROGRAMS) $(MAN_PAGES) >&2

stage-tools: tools
	install -D -t $(DESTDIR)$(bindir) $(filter-out %/nc_stat_d,$(PROGRAMS))
	ln -sf numachip $(DESTDIR)$(bindir)/nc_stat_d
	install -D -m 644 -t $(DESTDIR)$(libdir) $(LIBRARIES:=.1)
	cp -P $(LIBRARIES) $(DESTDIR)$(libdir)
	cp -RP $(OUT)/lib/numachip $(DESTDIR)$(libdir)
	chmod -R a=rX,u+w $(DESTDIR)$(libdir)/numachip
	install -D -m 644 -t $(DESTDIR)$(includedir) tools/lib/include/*.h tools/compat/include/*.h \
		tools/bindings/fortran/numachip.f90
	install -D -m 644 -t $(DESTDIR)$(pythondir) tools/bindings/python/numachip.py
	install -D -m 644 -t $(DESTDIR)$(datadir)/numachip tools/monitoring/alerts.yml \
		tools/monitoring/grafana.json
	install -t $(DESTDIR)$(datadir)/numachip tools/monitoring/slurm-*
	install -d $(DESTDIR)$(libdir)/pkgconfig $(DESTDIR)$(unitdir)
	sed 's|@bindir@|$(bindir)|' tools/packaging/numachip.service.in \
		>$(DESTDIR)$(unitdir)/numachip.service
	sed 's|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|; s|@version@|$(VERSION)|' \
		tools/lib/numachip.pc.in >$(DESTDIR)$(libdir)/pkgconfig/numachip.pc
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(filter %.1,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man3 $(filter %.3,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man5 $(filter %.5,$(MAN_PAGES))
	install -D -m 644 tools/numachip/cmd/numachip.bash \
		$(DESTDIR)$(datadir)/bash-completion/completions/numachip
	install -D -m 644 -t $(DESTDIR)$(datadir)/doc/numachip/examples tools/lib/example.c \
		tools/lib/metrics.json

perf-patch:
	@mkdir -p build && tools/perf/patch.py >build/perf-numachip.patch
	@echo "Wrote build/perf-numachip.patch"
