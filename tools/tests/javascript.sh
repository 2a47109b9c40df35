#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetch ESLint and tsc, as Debian 12's are too old for the dashboard's JavaScript, and speedscope,
# which the tests load a trace into.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

manifests=("$top"/tools/tests/javascript/package{,-lock}.json)

lock javascript
is_current "$cache/javascript" "$(digest "${manifests[@]}")" && exit
command -v npm >/dev/null || need_packages npm
say "Fetching ESLint, TypeScript and speedscope into the cache"
mkdir -p "$cache/javascript"
cp "${manifests[@]}" "$cache/javascript"
logged "$cache/javascript.log" npm ci --prefix "$cache/javascript" --ignore-scripts
digest "${manifests[@]}" >"$cache/javascript/.stamp"
