#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's Prometheus in CACHE/prometheus. To install it would start a service.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/../emulator/setup/archive.sh"

lock prometheus
is_current "$cache/prometheus" prometheus && exit

say "Fetching Prometheus (unpacked in the cache, not installed)"
update_private_apt bookworm
unpack_packages bookworm "$cache/prometheus" prometheus
echo prometheus >"$cache/prometheus/.stamp"
