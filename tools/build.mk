# SPDX-License-Identifier: GPL-2.0
# The library and the commands. build/ is laid out like an installed prefix.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
libdir ?= $(prefix)/lib
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
unitdir ?= $(prefix)/lib/systemd/system
mandir ?= $(datadir)/man

TOOL_PACKAGES := build-essential libjansson-dev libncurses-dev libpapi-dev libevent-dev \
	libcap-dev libnuma-dev libjs-dygraphs python3-docutils
DYGRAPHS ?= /usr/share/javascript/dygraphs
TOOL_OPTIONS := -Itools/lib/include -Itools/compat -DNUMACHIP_VERSION='"$(VERSION)"' \
	-DDYGRAPHS='"$(DYGRAPHS)"'
C_OPTIONS += -fPIC $(TOOL_OPTIONS)

# Programs find the library beside them, here and under any prefix. Packages set this to nothing.
RUNPATH ?= -Wl,-rpath,'$$ORIGIN/$(shell realpath -ms --relative-to=$(bindir) $(libdir)):$$ORIGIN/../lib'
WITH_LIBRARY = -L$(OUT)/lib -lnumachip $(RUNPATH)
BESIDE_LIBRARY = -L$(OUT)/lib -lnumachip $(if $(RUNPATH),-Wl$(comma)-rpath$(comma)'$$ORIGIN')
shared = -shared -Wl,-soname,$(@F),-z,defs

LIBRARY := $(OUT)/lib/libnumachip.so
LIBRARY_SOURCES := $(filter-out %/example.c,$(wildcard tools/lib/*.c))
LIBRARIES := $(LIBRARY) $(OUT)/lib/libnumachip-sde.so $(OUT)/lib/libnumachip_user.so
PROGRAMS := $(OUT)/bin/numachip $(OUT)/bin/nc_perf $(OUT)/bin/nc_stat_d
MAN_PAGES := $(patsubst Documentation/man/%.rst,build/man/%,$(wildcard Documentation/man/*.rst))

$(call objects,tools/lib/catalog.c): tools/perf/metrics.json
$(call objects,tools/numachip/serve/http.c): $(wildcard tools/numachip/dashboard/*)

$(OUT)/lib/%.so: $(OUT)/lib/%.so.1
	@ln -sf $(<F) $@

$(LIBRARY).1: $(call objects,$(LIBRARY_SOURCES)) tools/lib/libnumachip.map
	$(link) $(shared) -Wl,--version-script=tools/lib/libnumachip.map -ljansson

$(OUT)/lib/libnumachip-sde.so.1: $(call objects,tools/lib/papi/sde.c) $(LIBRARY)
	$(link) $(shared) $(BESIDE_LIBRARY) -lsde

$(OUT)/lib/libnumachip_user.so.1: $(call objects,$(addprefix tools/compat/,numachip_user.c client.c)) \
		tools/compat/libnumachip_user.map $(LIBRARY)
	$(link) $(shared) $(BESIDE_LIBRARY) -Wl,--version-script=tools/compat/libnumachip_user.map

$(OUT)/bin/numachip: $(call objects,$(wildcard tools/numachip/*.c tools/numachip/serve/*.c) \
		tools/lib/suggest.c tools/lib/text.c) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -lnuma -ljansson -lncursesw -levent_core -lcap -lm

$(OUT)/bin/nc_stat_d: | $(OUT)/bin/numachip
	@ln -sf numachip $@

$(OUT)/bin/nc_perf: $(call objects,$(addprefix tools/compat/,nc_perf.c client.c holder.c bank.c) \
		tools/numachip/cli.c tools/lib/suggest.c) $(LIBRARY)
	$(link) $(WITH_LIBRARY)

build/man/%: Documentation/man/%.rst
	@mkdir -p $(@D) && echo "  MAN     $@"
	@PATH=/usr/bin:$$PATH rst2man --strict $< $@

.PHONY: tool-packages tools stage-tools perf-patch

# Elsewhere than on Debian, the compiler says what is missing.
tool-packages:
	@! command -v dpkg-query >/dev/null || tools/emulator/setup/packages.sh $(TOOL_PACKAGES)

tools: tool-packages
	@$(MAKE) -s $(LIBRARIES) $(PROGRAMS) $(MAN_PAGES) >&2

stage-tools: tools
	install -D -t $(DESTDIR)$(bindir) $(filter-out %/nc_stat_d,$(PROGRAMS))
	ln -sf numachip $(DESTDIR)$(bindir)/nc_stat_d
	install -D -m 644 -t $(DESTDIR)$(libdir) $(LIBRARIES:=.1)
	cp -P $(LIBRARIES) $(DESTDIR)$(libdir)
	install -D -m 644 -t $(DESTDIR)$(includedir) tools/lib/include/*.h tools/compat/numachip_user.h
	install -d $(DESTDIR)$(libdir)/pkgconfig $(DESTDIR)$(unitdir)
	sed 's|@bindir@|$(bindir)|' tools/packaging/numachip.service.in \
		>$(DESTDIR)$(unitdir)/numachip.service
	sed 's|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|; s|@version@|$(VERSION)|' \
		tools/lib/numachip.pc.in >$(DESTDIR)$(libdir)/pkgconfig/numachip.pc
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(filter %.1,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man3 $(filter %.3,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man5 $(filter %.5,$(MAN_PAGES))
	install -D -m 644 tools/numachip/numachip.bash \
		$(DESTDIR)$(datadir)/bash-completion/completions/numachip
	install -D -m 644 -t $(DESTDIR)$(datadir)/doc/numachip/examples tools/lib/example.c \
		tools/perf/metrics.json

perf-patch:
	@mkdir -p build && tools/perf/patch.py >build/perf-numachip.patch
	@echo "Wrote build/perf-numachip.patch"
