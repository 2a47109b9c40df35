# SPDX-License-Identifier: GPL-2.0
specific_ss.add(files('bridge.c', 'chip.c', 'control.c', 'device.c', 'fabric.c', 'sweeps.c',
                      'traffic.c'))
