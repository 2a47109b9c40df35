#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# dkms.sh install|remove DIR: hand the driver's source in DIR to DKMS, or take it back.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

source=$2
name=numachip-pmu

((EUID == 0)) || die "the driver needs root; for the tools alone, use make install-tools"
if dpkg-query -W -f '${db:Status-Status}' $name-dkms 2>/dev/null | grep -qx installed; then
	die "the package $name-dkms has the driver; use apt to upgrade or remove that"
fi

# Every version goes, so that an upgrade leaves no old one to be rebuilt.
for old in "/var/lib/dkms/$name"/[0-9]*; do
	[[ -d $old ]] || continue
	dkms remove "$name/${old##*/}" --all
	[[ /usr/src/$name-${old##*/} == "$source" ]] || rm -rf "/usr/src/$name-${old##*/}"
done
[[ $1 == install ]] || exit 0

command -v dkms >/dev/null || need_packages dkms
kernels=(/lib/modules/*/build/Makefile)
[[ -f ${kernels[0]} ]] || die "there are no kernel headers; install linux-headers-$(uname -r)"

module=$name/${source##*/"$name"-}
if [[ $source == /usr/src/* ]]; then
	dkms add "$module"
else
	dkms add "$source"
fi
for kernel in "${kernels[@]%/build/Makefile}"; do
	dkms install "$module" -k "${kernel##*/}"
done
say "The driver loads at the next boot, or now with: modprobe numachip_pmu"
