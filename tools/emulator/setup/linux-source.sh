#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's linux-source-6.12 as CACHE/linux.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/common.sh"

package=linux-source-6.12
dir=$cache/linux

lock linux
is_current "$dir" "$package" && exit

need_packages xz-utils
say "Fetching $package"
rm -rf "$dir" "$dir.download"
update_private_apt
unpack_packages "$dir.download" "$package"
mkdir "$dir"
tar -C "$dir" --strip-components=1 -xf "$dir.download/usr/src/$package.tar.xz"
rm -rf "$dir.download"
echo "$package" >"$dir/.stamp"
