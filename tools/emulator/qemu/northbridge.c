// SPDX-License-Identifier: GPL-2.0
/*
 * "-device numachip-northbridge,addr=18.0": as much of an Opteron's northbridge as Linux's
 * NumaChip code reads. That hides every PCI device past the last HyperTransport node.
 */
#include "qemu/osdep.h"

#include "hw/pci/pci_device.h"

#include "control.h"

#define NODE_ID_REGISTER 0x60
#define LAST_NODE_SHIFT 4
/* The chip is node 2, at 00:1a. */
#define LAST_NODE 2

static void northbridge_realize(PCIDevice *pci, Error **errp)
{
	pci_set_long(pci->config + NODE_ID_REGISTER, LAST_NODE << LAST_NODE_SHIFT);
}

static void northbridge_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = northbridge_realize;
	/* With AMD's own ids, Linux would go on to read registers that are not here. */
	pci->vendor_id = EMU_PCI_VENDOR;
	pci->device_id = EMU_PCI_DEVICE + 1;
	pci->class_id = PCI_CLASS_BRIDGE_HOST;
	DEVICE_CLASS(class)->desc = "The first server's northbridge";
	DEVICE_CLASS(class)->hotpluggable = false;
}

static const TypeInfo northbridge_types[] = { {
	.name = "numachip-northbridge",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(PCIDevice),
	.class_init = northbridge_class_init,
	.interfaces = (InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(northbridge_types)
