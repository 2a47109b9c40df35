// SPDX-License-Identifier: GPL-2.0
/* "-device numachip-bridge": a PCI function that a chip shows as. */
#include "qemu/osdep.h"

#include "hw/pci/pci_device.h"
#include "hw/qdev-properties.h"

#define NUMASCALE_VENDOR 0x1b47

struct bridge {
	PCIDevice parent;
	uint16_t device_id;
};

static void bridge_realize(PCIDevice *pci, Error **errp)
{
	pci_config_set_device_id(pci->config, container_of(pci, struct bridge, parent)->device_id);
}

static const Property bridge_properties[] = {
	DEFINE_PROP_UINT16("device-id", struct bridge, device_id, 0),
};

static void bridge_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = bridge_realize;
	pci->vendor_id = NUMASCALE_VENDOR;
	pci->revision = 1;
	pci->class_id = PCI_CLASS_BRIDGE_HOST;
	DEVICE_CLASS(class)->desc = "A NumaChip's PCI host bridge";
	DEVICE_CLASS(class)->hotpluggable = false;
	device_class_set_props(DEVICE_CLASS(class), bridge_properties);
}

static const TypeInfo bridge_types[] = { {
	.name = "numachip-bridge",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(struct bridge),
	.class_init = bridge_class_init,
	.interfaces = (InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(bridge_types)
