#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install those of the named Debian packages that the host lacks.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/common.sh"

need_packages "$@"
