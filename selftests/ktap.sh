# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For shell tests: run_tests runs each function named test_*, in a shell of its
# own that stops at the first failing command, and prints KTAP.

KSFT_SKIP=4

skip_all() {
	printf 'KTAP version 1\n1..0 # SKIP %s\n' "$1"
	exit $KSFT_SKIP
}

need_emulator() {
	numachip-emu status &>/dev/null || exit $KSFT_SKIP
}

expect_equal() {
	[[ $1 == "$2" ]] || {
		printf 'expected: %s\n     got: %s\n' "$1" "$2"
		return 1
	}
}

# expect_failure STATUS PATTERN COMMAND...: it fails so, and says why.
expect_failure() {
	local expected=$1 pattern=$2 status=0 output
	shift 2
	output=$("$@" 2>&1) || status=$?
	[[ $status == "$expected" && $output =~ $pattern ]] || {
		printf 'expected status %s and /%s/, got %s and:\n%s\n' \
			"$expected" "$pattern" "$status" "$output"
		return 1
	}
}

sum() {
	local total=0 value
	while read -r value; do
		total=$((total + value))
	done
	echo $total
}

run_tests() {
	local names name number=0 failed=0 log
	mapfile -t names < <(compgen -A function test_)
	printf 'KTAP version 1\n1..%d\n' ${#names[@]}

	for name in "${names[@]}"; do
		scratch=$(mktemp -d)
		log=$(
			exec 2>&1
			set -Eeuo pipefail
			trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
			"$name"
		)
		case $? in
		0) echo "ok $((++number)) ${name#test_}" ;;
		"$KSFT_SKIP") echo "ok $((++number)) ${name#test_} # SKIP needs the emulator" ;;
		*)
			echo "# ${log//$'\n'/$'\n'# }"
			echo "not ok $((++number)) ${name#test_}"
			failed=1
			;;
		esac
		rm -rf "$scratch"
	done
	return $failed
}
