#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the perf of Debian's linux-source-6.12 with the patch, as CACHE/perf/perf.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

dir=$cache/perf

need_packages build-essential flex bison patch pkg-config python3
"$top/tools/emulator/setup/linux-source.sh"
lock perf

stamp=$("$top/tools/perf/patch.py" | digest - "$0")
is_current "$dir" "$stamp" && exit

say "Building perf with the NumaChip's events and metrics (a minute or two)"
rm -rf "$dir"
mkdir -p "$dir"
cd "$cache/linux"
# shellcheck disable=SC2046 # the manifest is a list of patterns
cp -a --parents $(<tools/perf/MANIFEST) Makefile "$dir"
cd "$dir"
"$top/tools/perf/patch.py" | patch -p1 --quiet --fuzz=0

logged "$dir/build.log" make -C tools/perf -j "$(nproc)" DEBUG=1 WERROR=0 PYTHON=python3 \
	EXTRA_CFLAGS=-g0 NO_{LIBELF,LIBTRACEEVENT,LIBPYTHON,LIBPERL,SLANG,LIBUNWIND,LIBBPF,JVMTI}=1 \
	NO_{LIBLLVM,DEMANGLE,LIBCRYPTO,LIBNUMA,LIBBABELTRACE,AUXTRACE,LIBPFM4,SHELLCHECK}=1 perf
cp tools/perf/perf perf
echo "$stamp" >.stamp
