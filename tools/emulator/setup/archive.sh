# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the scripts that take packages from a Debian release, which need not be the
# host's. Each release has lists of its own in the cache, so the host's apt is left alone.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# private_apt RELEASE PROGRAM ARG...: apt-get or apt-cache on that release. It needs no root.
private_apt() {
	local lists=$cache/apt/$1 program=$2
	shift 2
	"$program" -o Dir::Etc::sourcelist="$lists/sources.list" \
		-o Dir::Etc::sourceparts=/dev/null -o Dir::State::lists="$lists/lists" \
		-o Dir::State::status=/dev/null -o APT::Default-Release= \
		-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \
		-o APT::Sandbox::User="$(id -un)" -o APT::Update::Post-Invoke-Success::= "$@"
}

# host_mirror [SUFFIX]: where the host gets its own release, or that release's -security.
host_mirror() {
	# Other vendors name their suites after Debian's, so an address that says Debian wins.
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
		awk -v suite="^(bullseye|bookworm|trixie|(old)*stable)${1-}\$" '
			$2 ~ suite && $3 == "main" && best !~ /debian/ { best = $1 }
			END { print best }'
}

# update_private_apt RELEASE: fetch its lists from the mirrors that the host uses.
update_private_apt() (
	local release=$1 lists=$cache/apt/$1 mirror security=

	lock apt
	mirror=$(host_mirror)
	[[ $release == *-backports ]] || security=$(host_mirror -security)
	[[ $mirror ]] || die "apt has no source for Debian 11, 12 or 13"
	mkdir -p "$lists/lists/partial"
	{
		printf '%s\n' {deb,deb-src}" $mirror $release main"
		[[ ! $security ]] || printf '%s\n' {deb,deb-src}" $security $release-security main"
	} >"$lists/sources.list"
	private_apt "$release" apt-get update -qq >&2
)

# unpack_packages RELEASE DIR PACKAGE...: extract packages into DIR. Nothing is installed.
unpack_packages() {
	local release=$1 dir=$2 deb
	shift 2
	mkdir -p "$dir"
	(cd "$dir" && private_apt "$release" apt-get download -qq "$@" >&2)
	for deb in "$dir"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}
