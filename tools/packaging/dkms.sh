#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# dkms.sh check|install|remove DIR: hand the driver's source in DIR to DKMS, or take it back.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

source=$2
name=numachip-pmu
version=${source##*/"$name"-}
# DKMS looks here. If the source is elsewhere, this is a link to it.
link=/usr/src/$name-$version
headers=(/lib/modules/*/build/Makefile)

check() {
	((EUID == 0)) || die "the driver needs root; for the tools alone, use make install-tools"
	if dpkg-query -W -f '${db:Status-Status}' $name-dkms 2>/dev/null | grep -qv not-installed; then
		die "the package $name-dkms has the driver; upgrade or purge it with apt"
	fi
	[[ -f ${headers[0]} ]] || die "there are no kernel headers; install linux-headers-$(uname -r)"
	[[ $link == "$source" || -L $link || ! -e $link ]] || die "$link is in the way"
	command -v dkms >/dev/null || need_packages dkms
}

# Every version that came from this prefix.
remove() {
	local old
	for old in "${source%-*}"-[0-9]*; do
		[[ -d /var/lib/dkms/$name/${old##*-} ]] || continue
		dkms remove "$name/${old##*-}" --all
		[[ ! -L /usr/src/${old##*/} ]] || rm "/usr/src/${old##*/}"
	done
}

install() {
	local kernel failed=()
	[[ $link == "$source" ]] || ln -sfn "$source" "$link"
	dkms add "$name/$version"
	for kernel in "${headers[@]%/build/Makefile}"; do
		dkms install "$name/$version" -k "${kernel##*/}" || failed+=("${kernel##*/}")
	done
	((${#failed[@]} == 0)) || die "the driver did not build for ${failed[*]}"
	if [[ -f /lib/modules/$(uname -r)/build/Makefile ]]; then
		say "The driver loads at the next boot, or now with: modprobe numachip_pmu, or numachip2_pmu"
	else
		say "The running kernel has no driver, for want of linux-headers-$(uname -r)"
	fi
}

"$1"
