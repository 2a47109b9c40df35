#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tools' tests that need no NumaChip.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../selftests/ktap.sh"

cd "$(dirname "$0")/../.." || exit
PATH=$PWD/build/asan/bin:$PATH
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

test_a_machine_with_no_chip_is_told_so() {
	expect_failure 1 "has no NumaChip" numachip doctor
	expect_failure 1 "has no NumaChip" numachip stat true
	build/tests/papi_reader true sde:::numachip::chip_cycles &>"$scratch/out" || true
	grep -q "no events for PAPI: this machine has no NumaChip" "$scratch/out"
	expect_equal 62 "$(numachip list events | wc -l)"
}

test_usage_errors_name_the_nearest_match() {
	expect_failure 2 "nearest is 'stat'" numachip stats
	expect_failure 2 "nearest is '--json'" numachip stat --jsno
	expect_failure 2 "nearest is 'metrics'" numachip list metric
	expect_failure 2 "-I must be a whole number .* not '1s'" numachip stat -I 1s
	expect_failure 2 "-M needs a value" numachip stat -M
	expect_failure 2 "one of --csv and --json" numachip stat --csv --json
	expect_failure 2 "needs a terminal" numachip top
	expect_failure 1 "absent.json: No such file" numachip list --metric-file absent.json
}

completions() {
	COMP_WORDS=("$@")
	COMP_CWORD=$(($# - 1))
	_numachip numachip "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	echo "${COMPREPLY[*]}"
}

test_bash_completes() {
	# shellcheck source=tools/numachip/numachip.bash
	. tools/numachip/numachip.bash
	expect_equal contention "$(completions numachip con)"
	expect_equal cache,retry_ratio "$(completions numachip stat -M cache,ret)"
	expect_equal chip_cycles "$(completions numachip stat -e chi)"
	expect_equal --json "$(completions numachip stat --js)"
}

test_the_manual_names_every_option_and_function() {
	local command word
	for command in $(numachip --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
		for word in $(numachip "$command" --help | grep '^ *-' | grep -o -- '--[a-z][a-z-]*'); do
			grep -q -e "$word" Documentation/man/numachip.1.rst || expect_equal "$word" ""
		done
	done
	for word in $(nm -D --defined-only build/lib/libnumachip.so | grep -o 'numachip_[a-z_]*'); do
		grep -qw "$word" Documentation/man/libnumachip.3.rst || expect_equal "$word" ""
	done
}

test_installed_tools_work_away_from_the_checkout() {
	local root=$scratch/opt/n flags
	make -s install prefix=/opt/n DESTDIR="$scratch"
	expect_equal "$root/bin/../lib/libnumachip.so.1" \
		"$(ldd "$root/bin/numachip" | awk '/libnumachip.so/ { print $3 }')"
	"$root/bin/numachip" list groups | grep -q coherence
	expect_failure 1 "has no NumaChip" "$root/bin/nc_stat_d" 0
	"$root/bin/nc_perf" help -counter-mask | grep -q '1    6  Requests that missed'
	grep -q '^ExecStart=/opt/n/bin/numachip serve' "$root/lib/systemd/system/numachip.service"

	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$scratch PKG_CONFIG_LIBDIR=$root/lib/pkgconfig \
		pkg-config --cflags --libs numachip)
	cc -o "$scratch/example" "$root/share/doc/numachip/examples/example.c" "${flags[@]}"
	expect_failure 1 "has no NumaChip" env LD_LIBRARY_PATH="$root/lib" "$scratch/example"

	test -f "$root"/src/numachip-pmu-*/dkms.conf
	make -s install-tools prefix=/opt/n DESTDIR="$scratch"
	touch "$root/bin/theirs"
	make -s uninstall prefix=/opt/n DESTDIR="$scratch"
	expect_equal "$root/bin/theirs" "$(find "$root" ! -type d -o -name '*numachip*')"
}

test_install_spares_files_that_are_not_ours() {
	mkdir -p "$scratch/usr/local/bin"
	echo vendor >"$scratch/usr/local/bin/nc_perf"
	expect_failure 2 "nc_perf is there already" make -s install DESTDIR="$scratch"
	expect_failure 2 "nothing was installed" make -s uninstall DESTDIR="$scratch"
	expect_equal vendor "$(find "$scratch" -type f -exec cat {} +)"
}

test_fuzzing_metric_files() {
	mkdir "$scratch/corpus"
	cp tools/tests/metrics.json "$scratch/corpus"
	build/tests/catalog_fuzz -seed=1 -runs=100000 -max_len=1500 -verbosity=0 \
		-artifact_prefix=build/ "$scratch/corpus"
}

test_fuzzing_the_daemons_parsers() {
	mkdir "$scratch/corpus"
	printf 'GET /metrics?a=b HTTP/1.1\r\nHost: x\r\n\r\n' >"$scratch/corpus/request"
	printf '[::1]:9747' >"$scratch/corpus/address"
	build/tests/serve_fuzz -seed=1 -runs=200000 -max_len=9000 -len_control=20 -verbosity=0 \
		-artifact_prefix=build/ "$scratch/corpus"
}

run_tests
