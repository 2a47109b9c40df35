#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# boots.sh N [OPTION...]: boot a machine N times, two at a time, to catch a rare crash.
set -euo pipefail

boots=${1:?usage: boots.sh N [OPTION...]}
shift
# shellcheck disable=SC2016 # the inner shell expands it
failed=$(seq "$boots" | xargs -P 2 -I {} sh -c \
	'"$0" --timeout 300 "$@" "numachip-emu status >/dev/null" >&2 || echo {}' \
	"$(dirname "$0")/../../emulator/boot.py" "$@" | wc -l)
echo "$((boots - failed)) passed, $failed failed"
((!failed))
