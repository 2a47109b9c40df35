#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Give the kernel in DIR a DIR/initramfs that mounts the host's files as its root.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/archive.sh"

dir=$(realpath "${1:?usage: initramfs.sh DIR}")
init=$top/tools/emulator/guest/initramfs-init
root=$dir/initramfs.d
drivers=(virtio_pci virtio_console 9pnet_virtio 9p overlay)

need_packages binutils cpio kmod xz-utils
lock initramfs

stamp=$(digest "$0" "$init")
is_current "$root" "$stamp" && exit

# Installed, the static busybox would displace the one that the host boots with.
if [[ ! -x $cache/busybox/bin/busybox ]]; then
	update_private_apt bookworm
	unpack_packages bookworm "$cache/busybox" busybox-static
fi

rm -rf "$root"
mkdir -p "$root/drivers"
cp "$cache/busybox/bin/busybox" "$root"
install "$init" "$root/init"

# Numbered in the order in which they load. Kernels built here have them built in.
release=$(ls "$dir/modules/")
if [[ $release ]]; then
	n=10
	modprobe -C /dev/null -d "$dir/root" -S "$release" --show-depends -a "${drivers[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			xzcat -f "$file" >"$root/drivers/$n.ko"
			# This drops the signature too. Checking the two is slow under emulation.
			objcopy --remove-section=.BTF "$root/drivers/$n.ko"
			n=$((n + 1))
		done
fi

(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$dir/initramfs"
echo "$stamp" >"$root/.stamp"
