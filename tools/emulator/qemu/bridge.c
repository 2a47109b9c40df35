// SPDX-License-Identifier: GPL-2.0
/* "-device numachip-bridge": one of the two PCI functions that a chip shows as. */
#include "qemu/osdep.h"

#include "hw/pci/pci_device.h"

#define NUMASCALE_VENDOR 0x1b47
#define NUMACHIP_FUNCTION_0 0x0601

static void bridge_realize(PCIDevice *pci, Error **errp)
{
	pci_config_set_device_id(pci->config, NUMACHIP_FUNCTION_0 + PCI_FUNC(pci->devfn));
}

static void bridge_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = bridge_realize;
	pci->vendor_id = NUMASCALE_VENDOR;
	pci->revision = 1;
	pci->class_id = PCI_CLASS_BRIDGE_HOST;
	DEVICE_CLASS(class)->desc = "A NumaChip's PCI host bridge";
	DEVICE_CLASS(class)->hotpluggable = false;
}

static const TypeInfo bridge_types[] = { {
	.name = "numachip-bridge",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(PCIDevice),
	.class_init = bridge_class_init,
	.interfaces = (InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(bridge_types)
