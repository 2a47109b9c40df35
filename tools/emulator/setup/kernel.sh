#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Prepare a guest kernel in CACHE/kernels/NAME, where NAME is 6.1 or 6.12
# (Debian's own) or debug (6.12, built here with the checkers on):
#
#   vmlinuz   the image
#   headers   what to pass as KDIR
#   modules   the kernel's /lib/modules

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/common.sh"

name=${1:?usage: kernel.sh 6.1|6.12|debug}
dir=$cache/kernels/$name
here=$top/tools/emulator/setup

dependencies() {
	private_apt apt-cache depends "$1" | awk -v wanted="$2" '/Depends:/ && $2 ~ wanted { print $2 }'
}

# The 6.12 headers depend on the image, so installing them is not an option.
unpack_debian_kernel() {
	local headers release rest

	say "Fetching Debian's Linux $name (unpacked in the cache, not installed)"
	update_private_apt
	headers=$(dependencies "$1" '^linux-headers-')
	[[ $headers ]] || die "apt does not know $1; is bookworm-security among its sources?"
	release=${headers#linux-headers-}
	mapfile -t rest < <(dependencies "$headers" '^linux-(headers|kbuild)-')
	unpack_packages "$dir/root" "linux-image-$release" "$headers" "${rest[@]}"

	cd "$dir"
	ln -s "root/boot/vmlinuz-$release" vmlinuz
	ln -s "root/usr/src/$headers" headers
	if [[ -d root/usr/lib/modules ]]; then
		mkdir -p root/lib
		ln -s ../usr/lib/modules root/lib/modules
	fi
	ln -s root/lib/modules modules
	sed -i "s|/usr/src/|$dir/root/usr/src/|" headers/Makefile
	# With a vmlinux, each module build would run pahole for BTF that nothing uses.
	rm -f headers/vmlinux
	depmod -b root "$release"
}

build_debug_kernel() {
	need_packages flex bison bc libelf-dev
	"$here/linux-source.sh"
	say "Building Linux 6.12 with KASAN, UBSAN, lockdep and debugobjects (about 10 minutes, once)"
	build_kernel "$cache/linux" "$dir" "$here/guest.config" "$here/debug.config"
}

# shellcheck source=tools/emulator/setup/build-kernel.sh
. "$here/build-kernel.sh"

need_packages build-essential kmod libelf1 xz-utils
lock "kernel-$name"

case $name in
6.1) prepare=(unpack_debian_kernel linux-headers-amd64) stamp=$name ;;
6.12) prepare=(unpack_debian_kernel linux-headers-6.12-amd64) stamp=$name ;;
debug) prepare=(build_debug_kernel) stamp=$(digest "$here"/{guest,debug}.config) ;;
*) die "no kernel '$name': choose 6.1, 6.12 or debug" ;;
esac

is_current "$dir" "$stamp" && exit
rm -rf "$dir"
mkdir -p "$dir"
"${prepare[@]}"
echo "$stamp" >"$dir/.stamp"
