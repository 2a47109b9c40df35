# SPDX-License-Identifier: GPL-2.0
# The only devices that the emulated machine needs.
CONFIG_Q35=y
CONFIG_HPET=y
CONFIG_SERIAL_ISA=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_VIRTIO_NET=y
