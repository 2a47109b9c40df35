#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# chroot.sh RELEASE COMMAND [PACKAGE...]: run COMMAND in a copy of the checkout's files, in a
# new Debian RELEASE that has only make and the packages named.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/../emulator/setup/archive.sh"

release=${1:?usage: chroot.sh RELEASE COMMAND [PACKAGE...]} command=$2
shift 2
root=$cache/chroot-$release

((EUID == 0)) || die "making and entering a chroot needs root"
need_packages mmdebstrap git
lock "chroot-$release"

say "Making a Debian $release"
update_private_apt "$release"
rm -rf "$root"
trap 'rm -rf --one-file-system "$root"' EXIT
INITRD=No logged "$root.log" mmdebstrap --variant=apt --include="make $*" "$release" "$root" \
	"$(grep '^deb ' "$cache/apt/$release/sources.list")"
mkdir "$root/src"
git -C "$top" ls-files -z --cached --others --exclude-standard |
	tar -C "$top" --null -cT - | tar -C "$root/src" -x

SECONDS=0
# shellcheck disable=SC2016 # the inner shell expands them
unshare --mount sh -c 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" &&
	exec chroot "$0" env -i -C /src PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root bash -ec "$1"' \
	"$root" "$command"
say "That took $SECONDS s in Debian $release"
