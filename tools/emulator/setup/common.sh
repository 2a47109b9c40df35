# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the scripts that install packages and fill the cache.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
cache=${NUMACHIP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/numachip-pmu}
export top cache

# Debian's meson, python and compilers come before any that the user has, and
# a calling make's variables must not leak into other projects' builds.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
unset MAKEFLAGS MAKELEVEL MFLAGS CFLAGS CPPFLAGS LDFLAGS DESTDIR prefix

say() {
	echo "==> $*" >&2
}

die() {
	echo "error: $*" >&2
	exit 1
}

# lock NAME: wait for anyone else who is working on this part of the cache.
lock() {
	mkdir -p "$cache"
	exec {lock_fd}>"$cache/.$1.lock"
	flock "$lock_fd"
}

# digest FILE...: a short name for the contents of the files.
digest() {
	cat "$@" | sha256sum | cut -c1-16
}

# is_current DIR STAMP: whether DIR was completed from the inputs STAMP names.
is_current() {
	[[ -f $1/.stamp && $(<"$1/.stamp") == "$2" ]]
}

# logged LOG COMMAND...: run a slow command, showing its latest line now and
# then, and the end of its output if it fails.
logged() {
	local log=$1 status=0 ticker
	shift
	: >"$log"
	(
		while sleep 15 >/dev/null 2>&1; do
			echo "    $(tail -n 1 "$log" | cut -c1-72)" >&2
		done
	) {lock_fd}>&- &
	ticker=$!
	"$@" >>"$log" 2>&1 || status=$?
	kill "$ticker"
	if ((status)); then
		tail -n 30 "$log" >&2
		die "$1 failed; its whole output is in $log"
	fi
}

# need_packages PACKAGE...: install those that the host lacks.
need_packages() {
	local package missing=() as_root=()

	command -v dpkg-query >/dev/null || die "this needs Debian 12 or 13, or a container of one"
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	if ((EUID)); then
		command -v sudo >/dev/null ||
			die "run this as root first: apt-get install ${missing[*]}"
		as_root=(sudo)
	fi
	say "Installing ${missing[*]}"
	(
		lock apt
		"${as_root[@]}" apt-get update -qq >&2
		logged "$cache/apt.log" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -q --no-install-recommends "${missing[@]}"
	)
}
