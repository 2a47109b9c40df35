#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# debian-root.sh PACKAGE...: make CACHE/debian-root, a Debian 12 in which to try the
# packages. It has the guest's 6.1 kernel and its headers, and the packages named.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/../emulator/setup/archive.sh"

dir=$cache/debian-root
release=$(ls "$cache/kernels/6.1/modules/")
packages=(systemd udev kmod dkms linux-perf git linux-{image,headers}-"$release" "$@")

((EUID == 0)) || die "making and entering a chroot needs root"
need_packages mmdebstrap lintian
lock debian-root
is_current "$dir" "${packages[*]}" && exit

say "Making a Debian 12 to install the packages in (a few minutes, once)"
update_private_apt bookworm
rm -rf "$dir"
# The guest brings its own initramfs.
INITRD=No logged "$dir.log" mmdebstrap --variant=apt --include="${packages[*]}" bookworm "$dir" \
	"$(grep '^deb ' "$cache/apt/bookworm/sources.list")"
echo "${packages[*]}" >"$dir/.stamp"
