#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian 11 lacks the dashboard's chart library, so unpack Debian 12's as CACHE/dygraphs.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/../emulator/setup/archive.sh"

lock dygraphs
is_current "$cache/dygraphs" bookworm && exit

say "Fetching Debian 12's libjs-dygraphs (unpacked in the cache, not installed)"
update_private_apt bookworm
unpack_packages bookworm "$cache/dygraphs" libjs-dygraphs
echo bookworm >"$cache/dygraphs/.stamp"
