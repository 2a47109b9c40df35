#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run every linter, and fail at the end if any complained. The arguments are
# the compiler's options for user-space C.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

need_packages perl sparse clang-format clang-tidy shellcheck flake8 mypy git
"$top/tools/tests/javascript.sh"
cd "$top"

c_options=("$@")
failed=()

files() {
	git ls-files --cached --others --exclude-standard -- "$@"
}

lint() {
	say "$1"
	"${@:2}" || failed+=("$1")
}

# Kbuild and sparse exit with 0 after a warning, so any output is a failure.
is_silent() {
	local output
	output=$("$@" 2>&1 | grep -v '^Skipping BTF generation') || true
	[[ -z $output ]] || ! echo "$output"
}

checkpatch() {
	files drivers include selftests/test_modules |
		xargs "$cache/linux/scripts/checkpatch.pl" --strict --quiet --no-tree --file
}

sparse_and_w1() {
	local dir=build/lint/$1 headers=$cache/kernels/$1/headers
	rm -rf "$dir"
	mkdir -p "$dir/helper"
	cp selftests/test_modules/* "$dir/helper"
	is_silent make -s -j"$(nproc)" modules KDIR="$headers" MODULE_DIR="$dir" W=1 C=1 &&
		is_silent make -s -C "$headers" M="$top/$dir/helper" W=1 C=1 modules &&
		[[ -f $dir/numachip_pmu.ko && -f $dir/numachip2_pmu.ko ]]
}

clang_tidy() {
	files '*.c' ':!drivers' ':!selftests/test_modules' ':!tools/emulator/qemu' |
		xargs -P "$(nproc)" -I{} tools/tests/tidy.sh {} "${c_options[@]}"
}

clang_tidy_qemu() {
	local qemu=$cache/qemu glib
	read -ra glib < <(pkg-config --cflags glib-2.0)
	files 'tools/emulator/qemu/*.c' | xargs -P "$(nproc)" -I{} tools/tests/tidy.sh {} -D_GNU_SOURCE \
		-DCOMPILING_PER_TARGET '-DCONFIG_TARGET="x86_64-softmmu-config-target.h"' "${glib[@]}" \
		-Itools/emulator/{include,model} -isystem"$qemu"/{build,src,src/include,src/target/i386} \
		-isystem"$qemu"/src/{tcg/i386,host/include/{x86_64,generic}}
}

mapfile -t user_c < <(files '*.[ch]' '*.cpp' ':!drivers' ':!include' ':!selftests/test_modules')
mapfile -t shell < <(files | xargs grep -lE '^#!/(bin/(ba)?sh|busybox)|^# shellcheck shell')
mapfile -t python < <(files '*.py')
mapfile -t typed_python < <(files '*.py' ':!tools/tests'; files tools/tests/{run,suites,mutants,bench/*}.py)

lint checkpatch checkpatch
lint "sparse and W=1 on 6.1" sparse_and_w1 6.1
lint "sparse and W=1 on 6.12" sparse_and_w1 6.12
lint clang-format clang-format --dry-run --Werror "${user_c[@]}"
lint clang-tidy clang_tidy
lint "clang-tidy on the QEMU device" clang_tidy_qemu
lint shellcheck shellcheck --external-sources "${shell[@]}"
lint flake8 flake8 "${python[@]}"
lint mypy mypy --strict --follow-imports=skip --cache-dir build/mypy --no-error-summary \
	"${typed_python[@]}"
lint eslint env NODE_PATH="$cache/javascript/node_modules" \
	"$cache/javascript/node_modules/.bin/eslint" -c tools/tests/javascript/eslint.config.cjs \
	tools/numachip/dashboard
lint tsc "$cache/javascript/node_modules/.bin/tsc" --noEmit --strict --allowJs --checkJs \
	--target es2023 --module es2022 --moduleResolution bundler --typeRoots /nonexistent \
	tools/numachip/dashboard/*.js tools/tests/javascript/dygraph.d.ts

((${#failed[@]} == 0)) || die "these found fault: $(printf '%s; ' "${failed[@]}")"
say "No linter found fault"
