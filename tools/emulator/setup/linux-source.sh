#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# linux-source.sh [newest]: unpack Debian 12's linux-source-6.12 as CACHE/linux, or the
# highest linux-source of Debian 13's backports as CACHE/linux-newest.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/archive.sh"

name=linux${1:+-$1}
dir=$cache/$name

lock "$name"
case $name in
linux)
	release=bookworm package=linux-source-6.12
	;;
linux-newest)
	release=trixie-backports
	update_private_apt $release
	package=$(private_apt $release apt-cache pkgnames linux-source- | sort -V | tail -n 1)
	[[ $package ]] || die "$release has no linux-source"
	;;
*) die "usage: linux-source.sh [newest]" ;;
esac
is_current "$dir" "$package" && exit

need_packages xz-utils
say "Fetching $package"
rm -rf "$dir" "$dir.download"
update_private_apt $release
unpack_packages $release "$dir.download" "$package"
mkdir "$dir"
tar -C "$dir" --strip-components=1 -xf "$dir.download/usr/src/$package.tar.xz"
rm -rf "$dir.download"
echo "$package" >"$dir/.stamp"
