# SPDX-License-Identifier: GPL-2.0
specific_ss.add(files('blame.c', 'bridge.c', 'caches.c', 'chip.c', 'chip2.c', 'coherence.c',
                      'collisions.c', 'control.c', 'device.c', 'fabric.c', 'fabric1.c', 'fabric2.c',
                      'follow.c', 'ibs.c', 'interrupts.c', 'northbridge.c', 'protocol.c',
                      'rates2.c', 'steps.c', 'steps2.c', 'tagging.c', 'timers.c', 'traffic.c',
                      'turns.c', 'windows.c'))
