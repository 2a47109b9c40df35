# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# build_kernel SOURCE DIR FRAGMENT...: build the smallest kernel that has the
# options of the fragments, laid out in DIR as kernel.sh describes. It is an error
# if one does not take, unless a fragment says "# CONFIG_X is gone".
build_kernel() {
	local source=$1 dir=$2 lost
	shift 2
	local make=(make -C "$source" O="$dir/headers" -j "$(nproc)")

	need_packages flex bison bc libelf-dev
	mkdir -p "$dir/headers" "$dir/modules"
	cat "$source"/{kernel,arch/x86}/configs/tiny.config "$@" >"$dir/wanted.config"
	logged "$dir/configure.log" "${make[@]}" KCONFIG_ALLCONFIG="$dir/wanted.config" allnoconfig
	lost=$(grep -h '^CONFIG_' "$@" |
		grep -vxFf "$dir/headers/.config" -f <(sed -n 's/^# \(CONFIG_.*\) is gone$/\1=y/p' "$@")) &&
		die "the kernel's configuration dropped: $lost"
	logged "$dir/build.log" "${make[@]}" bzImage modules
	ln -sf headers/arch/x86/boot/bzImage "$dir/vmlinuz"
}
