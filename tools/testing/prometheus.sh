#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's Prometheus in CACHE/prometheus. To install it would start a service.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

lock prometheus
is_current "$cache/prometheus" prometheus && exit

say "Fetching Prometheus (unpacked in the cache, not installed)"
update_private_apt
unpack_packages "$cache/prometheus" prometheus
echo prometheus >"$cache/prometheus/.stamp"
