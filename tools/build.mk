# SPDX-License-Identifier: GPL-2.0
# The library and the commands. build/ is laid out like an installed prefix.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
libdir ?= $(prefix)/lib
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man

TOOL_PACKAGES := build-essential libjansson-dev libncurses-dev libpapi-dev python3-docutils
TOOL_OPTIONS := -Itools/lib/include -DNUMACHIP_VERSION='"$(VERSION)"'
C_OPTIONS += -fPIC $(TOOL_OPTIONS)

# Programs find the library beside them, here and under any prefix. Packages set this to nothing.
RUNPATH ?= -Wl,-rpath,'$$ORIGIN/$(shell realpath -ms --relative-to=$(bindir) $(libdir)):$$ORIGIN/../lib'
WITH_LIBRARY = -L$(OUT)/lib -lnumachip $(RUNPATH)
shared = -shared -Wl,-soname,$(@F),-z,defs

LIBRARY := $(OUT)/lib/libnumachip.so
LIBRARY_SOURCES := $(filter-out %/example.c,$(wildcard tools/lib/*.c))
LIBRARIES := $(LIBRARY) $(OUT)/lib/libnumachip-sde.so
PROGRAMS := $(OUT)/bin/numachip
MAN_PAGES := $(patsubst Documentation/man/%.rst,build/man/%,$(wildcard Documentation/man/*.rst))

$(call objects,tools/lib/catalog.c): tools/perf/metrics.json

$(OUT)/lib/%.so: $(OUT)/lib/%.so.1
	@ln -sf $(<F) $@

$(LIBRARY).1: $(call objects,$(LIBRARY_SOURCES)) tools/lib/libnumachip.map
	$(link) $(shared) -Wl,--version-script=tools/lib/libnumachip.map -ljansson

$(OUT)/lib/libnumachip-sde.so.1: $(call objects,tools/lib/papi/sde.c) $(LIBRARY)
	$(link) $(shared) $(WITH_LIBRARY) $(if $(RUNPATH),-Wl$(comma)-rpath$(comma)'$$ORIGIN') -lsde

$(OUT)/bin/numachip: $(call objects,$(wildcard tools/numachip/*.c) tools/lib/suggest.c) $(LIBRARY)
	$(link) $(WITH_LIBRARY) -ljansson -lncursesw -lm

build/man/%: Documentation/man/%.rst
	@mkdir -p $(@D) && echo "  MAN     $@"
	@PATH=/usr/bin:$$PATH rst2man --strict $< $@

.PHONY: tool-packages tools install-tools perf-patch

# Elsewhere than on Debian, the compiler says what is missing.
tool-packages:
	@! command -v dpkg-query >/dev/null || tools/emulator/setup/packages.sh $(TOOL_PACKAGES)

tools: tool-packages
	@$(MAKE) -s $(LIBRARIES) $(PROGRAMS) $(MAN_PAGES) >&2

install-tools: tools
	install -D -t $(DESTDIR)$(bindir) $(PROGRAMS)
	install -D -m 644 -t $(DESTDIR)$(libdir) $(LIBRARIES:=.1)
	cp -P $(LIBRARIES) $(DESTDIR)$(libdir)
	install -D -m 644 -t $(DESTDIR)$(includedir) tools/lib/include/*.h
	install -d $(DESTDIR)$(libdir)/pkgconfig
	sed 's|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|; s|@version@|$(VERSION)|' \
		tools/lib/numachip.pc.in >$(DESTDIR)$(libdir)/pkgconfig/numachip.pc
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(filter %.1,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man3 $(filter %.3,$(MAN_PAGES))
	install -D -m 644 -t $(DESTDIR)$(mandir)/man5 $(filter %.5,$(MAN_PAGES))
	install -D -m 644 tools/numachip/numachip.bash \
		$(DESTDIR)$(datadir)/bash-completion/completions/numachip
	install -D -m 644 -t $(DESTDIR)$(datadir)/doc/numachip/examples tools/lib/example.c \
		tools/perf/metrics.json
	@test -n "$(DESTDIR)" || test "$$(id -u)" != 0 || PATH=$$PATH:/sbin ldconfig

perf-patch:
	@mkdir -p build && tools/perf/patch.py >build/perf-numachip.patch
	@echo "Wrote build/perf-numachip.patch"
