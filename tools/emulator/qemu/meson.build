# SPDX-License-Identifier: GPL-2.0
specific_ss.add(files('blame.c', 'bridge.c', 'caches.c', 'chip.c', 'coherence.c', 'collisions.c',
                      'control.c', 'device.c', 'fabric.c', 'follow.c', 'ibs.c', 'interrupts.c',
                      'northbridge.c', 'protocol.c', 'steps.c', 'tagging.c', 'traffic.c',
                      'turns.c'))
