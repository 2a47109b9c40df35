#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# deb.sh VERSION DIR BUILD-DEPENDENCY...: build the Debian packages into DIR.
# DEBFULLNAME and DEBEMAIL name their maintainer.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

version=$1
out=$(realpath -m "$2")
shift 2
tree=$out/numachip-pmu
maintainer="${DEBFULLNAME:-numachip-pmu developers} <${DEBEMAIL:-numachip-pmu@example.org}>"

need_packages debhelper dh-dkms dh-python fakeroot "$@"
lock deb

rm -rf "$out"
mkdir -p "$tree"
cp -r "$top"/{Makefile,README.md,dkms.conf,Documentation,drivers,include,selftests,tools} "$tree"
cd "$tree"
cp -r tools/packaging/debian .

depends=$(printf '%s\n' "$@" | grep -vx build-essential | paste -sd,)
sed -i "s|@MAINTAINER@|$maintainer|; s|@BUILD_DEPENDS@|$depends|" debian/control

# The command has copies of these in it, so their own notices go with it, as one field's lines.
for notice in /usr/share/doc/{libjs-dygraphs,libjsmn-dev}/copyright; do
	printf '\nFrom %s:\n\n' "$notice"
	cat "$notice"
done | expand | sed 's/^ *$/./; s/^/ /' >debian/notices
sed -i -e '/^ @NOTICES@$/{r debian/notices' -e 'd}' debian/copyright
rm debian/notices

cat >debian/changelog <<-END
	numachip-pmu ($version) unstable; urgency=medium

	  * Version $version.

	 -- $maintainer  $(date -R ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})
END

say "Building the packages"
DEB_BUILD_OPTIONS=${DEB_BUILD_OPTIONS-noautodbgsym} \
	logged "$out/build.log" dpkg-buildpackage --build=binary --no-sign
cd "$out"
rm -rf "$tree"
ls -1 "$out"/*.deb
