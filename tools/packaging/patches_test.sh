#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series in build/patches, applied to Debian's linux-source-6.12. Each test needs the first.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"
# shellcheck source=tools/emulator/setup/build-kernel.sh
. "$top/tools/emulator/setup/build-kernel.sh"
# shellcheck source=selftests/ktap.sh
. "$top/selftests/ktap.sh"

set +e
lock patched
tree=$cache/patched/source
kernel=$cache/patched/kernel
patches=("$top"/build/patches/*.patch)

test_1_the_series_applies() {
	rm -rf "$tree"
	mkdir -p "$kernel"
	# patch replaces a file and does not write into it, so links are safe.
	cp -al "$cache/linux" "$tree"
	for patch in "${patches[@]}"; do
		patch -d "$tree" -p1 --quiet --fuzz=0 --no-backup-if-mismatch <"$patch"
	done
}

test_2_checkpatch_is_content() {
	cd "$tree"
	scripts/checkpatch.pl --strict --no-signoff --terse --show-types "${patches[@]}"
}

test_3_built_in_it_boots_and_counts() {
	echo CONFIG_NUMACHIP_PMU=y >"$scratch/config"
	build_kernel "$tree" "$kernel" "$top/tools/emulator/setup/guest.config" "$scratch/config"
	"$top/tools/emulator/setup/initramfs.sh" "$kernel"
	cd "$top"
	tools/emulator/boot.py --kernel "$kernel" --no-load --chips 2 --timeout 600 \
		'! grep . /proc/modules && selftests/perf_test.sh' | tee "$scratch/out"
	expect_equal 5 "$(grep -c '^ok [^#]*$' "$scratch/out")"
}

test_4_it_builds_as_a_module_and_so_do_the_selftests() {
	local make=(make -s -C "$tree" O="$kernel/headers" -j "$(nproc)")

	"$tree/scripts/config" --file "$kernel/headers/.config" --module NUMACHIP_PMU
	expect_equal "" "$("${make[@]}" olddefconfig modules 2>&1)"
	modinfo -F alias "$kernel/headers/drivers/perf/numachip/numachip_pmu.ko" | grep 1B47

	"${make[@]}" headers
	make -s -C "$tree/tools/testing/selftests" TARGETS=drivers/perf/numachip O="$kernel/headers" \
		FORCE_TARGETS=1 -j "$(nproc)"
}

test_5_the_docs_build_without_warnings() {
	make -s -C "$tree" O="$kernel/headers" SPHINXDIRS=admin-guide/perf htmldocs &>"$scratch/log"
	test -f "$kernel/headers/Documentation/output/admin-guide/perf/numachip.html"
	expect_equal "" "$(grep -E 'WARNING|ERROR' "$scratch/log" | grep -E 'numachip($|[^-])')"
	sphinx-build -q -W -C -b html "$top/Documentation" "$scratch/manual"
}

run_tests
