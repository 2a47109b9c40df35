#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Prepare a guest kernel in CACHE/kernels/NAME. The names are at the end. It holds:
#
#   vmlinuz   the image
#   headers   what to pass as KDIR
#   modules   the kernel's /lib/modules

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/archive.sh"

name=${1:?usage: kernel.sh NAME}
dir=$cache/kernels/$name
here=$top/tools/emulator/setup

dependencies() {
	private_apt "$1" apt-cache depends "$2" |
		awk -v wanted="$3" '/Depends:/ && $2 ~ wanted { print $2 }'
}

# decompress IMAGE: the kernel inside it, which QEMU boots by PVH. An emulated CPU takes seconds
# to unpack it. The offsets are those of Linux's boot protocol, and the last four bytes a length.
decompress() {
	local sectors offset length

	read -r sectors < <(od -An -tu1 -j $((0x1f1)) -N1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$1")
	dd if="$1" iflag=skip_bytes,count_bytes skip=$((512 * (sectors + 1) + offset)) \
		count=$((length - 4)) bs=1M status=none | zstd -dc
}

# unpack_debian_kernel SUITE HEADERS: the kernel that this package of headers stands for.
# The 6.12 headers depend on the image, so installing them is not an option.
unpack_debian_kernel() {
	local suite=$1 headers release rest

	say "Fetching Debian's Linux $name (unpacked in the cache, not installed)"
	update_private_apt "$suite"
	headers=$(dependencies "$suite" "$2" '^linux-headers-')
	[[ $headers ]] || die "apt does not know $2; is Debian's security archive among its sources?"
	release=${headers#linux-headers-}
	mapfile -t rest < <(dependencies "$suite" "$headers" '^linux-(headers|kbuild)-')
	unpack_packages "$suite" "$dir/root" "linux-image-$release" "$headers" "${rest[@]}"

	cd "$dir"
	decompress "root/boot/vmlinuz-$release" >vmlinuz
	ln -s "root/usr/src/$headers" headers
	if [[ -d root/usr/lib/modules ]]; then
		mkdir -p root/lib
		ln -s ../usr/lib/modules root/lib/modules
	fi
	ln -s root/lib/modules modules
	sed -i "s|/usr/src/|$dir/root/usr/src/|" headers/Makefile
	# Debian 11's compiler is in no later release.
	sed -i 's/gcc-10/gcc-12/' headers/.kernelvariables
	# With a vmlinux, each module build would run pahole for BTF that nothing uses.
	rm -f headers/vmlinux
	depmod -b root "$release"
}

build_debug_kernel() {
	"$here/linux-source.sh"
	say "Building Linux 6.12 with KASAN, UBSAN, lockdep and debugobjects (about 10 minutes, once)"
	build_kernel "$cache/linux" "$dir" "${inputs[@]}"
}

build_numaconnect_kernel() {
	need_packages patch
	"$here/linux-source.sh"
	say "Building Linux 6.12 with CONFIG_X86_NUMACHIP and its fix (about 5 minutes, once)"
	# patch replaces a file and does not write into it, so links are safe.
	cp -al "$cache/linux" "$dir/source"
	patch -d "$dir/source" -p1 --quiet --fuzz=0 --no-backup-if-mismatch <"${inputs[0]}"
	build_kernel "$dir/source" "$dir" "${inputs[@]:1}"
}

build_newest_kernel() {
	say "Building $(<"${inputs[0]}") (about 5 minutes, once)"
	build_kernel "$cache/linux-newest" "$dir" "${inputs[@]:1}"
}

# shellcheck source=tools/emulator/setup/build-kernel.sh
. "$here/build-kernel.sh"

# The headers name Debian 12's compiler, and their tools need libelf and libssl.
need_packages build-essential gcc-12 kmod libelf-dev openssl xz-utils zstd
lock "kernel-$name"

# A kernel is unpacked or built again when one of its inputs changes.
inputs=("$0")
case $name in
5.10) prepare=(unpack_debian_kernel bullseye linux-headers-amd64) ;;
6.1) prepare=(unpack_debian_kernel bookworm linux-headers-amd64) ;;
6.1-rt) prepare=(unpack_debian_kernel bookworm linux-headers-rt-amd64) ;;
6.12) prepare=(unpack_debian_kernel bookworm linux-headers-6.12-amd64) ;;
debug) prepare=(build_debug_kernel) inputs=("$here"/{guest,debug}.config) ;;
numaconnect)
	prepare=(build_numaconnect_kernel)
	inputs=("$top/tools/packaging/linux/apic-numachip.patch"
		"$here"/{guest,extras,numaconnect}.config)
	;;
newest)
	"$here/linux-source.sh" newest
	prepare=(build_newest_kernel)
	inputs=("$cache/linux-newest/.stamp" "$here"/{guest,extras,newest}.config)
	;;
*) die "no kernel '$name': choose 5.10, 6.1, 6.1-rt, 6.12, debug, numaconnect or newest" ;;
esac

stamp=$(digest "${inputs[@]}")
is_current "$dir" "$stamp" && exit
rm -rf "$dir"
mkdir -p "$dir"
"${prepare[@]}"
echo "$stamp" >"$dir/.stamp"
