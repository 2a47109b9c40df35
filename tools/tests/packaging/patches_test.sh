#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series in build/patches, applied to the newest kernel's source. Each test needs the first.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../../emulator/setup/common.sh"
# shellcheck source=tools/emulator/setup/build-kernel.sh
. "$top/tools/emulator/setup/build-kernel.sh"
# shellcheck source=selftests/ktap.sh
. "$top/selftests/ktap.sh"

set +e
lock patched
tree=$cache/patched/source
kernel=$cache/patched/kernel
configs=("$top"/tools/emulator/setup/{guest,newest,numaconnect}.config)
patches=("$top"/build/patches/*.patch)

test_1_the_kernel_builds_at_each_patch() {
	rm -rf "$tree"
	mkdir -p "$kernel"
	echo CONFIG_NUMACHIP_PMU=y >"$scratch/first"
	echo CONFIG_NUMACHIP2_PMU=y >"$scratch/second"
	# patch replaces a file and does not write into it, so links are safe.
	cp -al "$cache/linux-newest" "$tree"
	for patch in "${patches[@]}"; do
		patch -d "$tree" -p1 --quiet --fuzz=0 --no-backup-if-mismatch <"$patch"
		! grep -q "^+config NUMACHIP_PMU$" "$patch" || configs+=("$scratch/first")
		! grep -q "^+config NUMACHIP2_PMU$" "$patch" || configs+=("$scratch/second")
		build_kernel "$tree" "$kernel" "${configs[@]}"
		expect_equal "" "$(grep warning: "$kernel/build.log")"
	done
	[[ ${patches[0]} == *x86-apic-numachip* && ! -e $tree/drivers/perf/numachip/compat.h ]]
}

test_2_checkpatch_is_content() {
	cd "$tree"
	scripts/checkpatch.pl --strict --no-signoff --terse --show-types "${patches[@]}"
}

test_3_built_in_it_boots_and_counts() {
	"$top/tools/emulator/setup/initramfs.sh" "$kernel"
	cd "$top"
	tools/emulator/boot.py --kernel "$kernel" --no-load --chips 2 --timeout 600 \
		'! grep . /proc/modules && dmesg | grep "NumaConnect system" && selftests/perf_test.sh' |
		tee "$scratch/out"
	expect_equal 5 "$(grep -c '^ok [^#]*$' "$scratch/out")"
	tools/emulator/boot.py --kernel "$kernel" --no-load --chips 2 --timeout 600 --model numachip2 \
		'! grep . /proc/modules && dmesg | grep "NumaConnect2 system" && selftests/perf_test.sh' |
		tee "$scratch/out"
	expect_equal 4 "$(grep -c '^ok [^#]*$' "$scratch/out")"
}

test_4_it_builds_as_a_module_and_so_do_the_selftests() {
	local make=(make -s -C "$tree" O="$kernel/headers" -j "$(nproc)")

	"$tree/scripts/config" --file "$kernel/headers/.config" --module NUMACHIP_PMU --module NUMACHIP2_PMU
	expect_equal "" "$("${make[@]}" olddefconfig bzImage modules 2>&1)"
	modinfo -F alias "$kernel/headers/drivers/perf/numachip/numachip_pmu.ko" | grep 1B47
	modinfo -F alias "$kernel/headers/drivers/perf/numachip/numachip2_pmu.ko" | grep 1B47

	"${make[@]}" headers
	make -s -C "$tree/tools/testing/selftests" TARGETS=drivers/perf/numachip O="$kernel/headers" \
		FORCE_TARGETS=1 -j "$(nproc)"
}

# The module has no workaround here: the series' fix to the core has to do the work.
test_5_the_module_unloads_safely() {
	cd "$top"
	tools/emulator/boot.py --kernel "$kernel" --chips 2 --timeout 600 --traffic profiles \
		--module "$kernel/headers/drivers/perf/numachip/numachip_pmu.ko" \
		build/selftests/module_test | tee "$scratch/out"
	grep -q 'pass:[1-9][0-9]* fail:0 xfail:0 xpass:0 skip:0' "$scratch/out"
}

test_6_the_docs_build_without_warnings() {
	make -s -C "$tree" O="$kernel/headers" SPHINXDIRS=admin-guide/perf htmldocs &>"$scratch/log"
	test -f "$kernel/headers/Documentation/output/admin-guide/perf/numachip.html"
	expect_equal "" "$(grep -E 'WARNING|ERROR' "$scratch/log" | grep -E 'numachip($|[^-])')"
	sphinx-build -q -W -C -b html "$top/Documentation" "$scratch/manual"
}

run_tests
