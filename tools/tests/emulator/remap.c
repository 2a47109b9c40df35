// SPDX-License-Identifier: GPL-2.0
/*
 * Changes the machine's memory map on one CPU while another reads a chip's id, as happens when
 * Linux scans PCI. It fails if a read reaches any other device.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOST_BRIDGE "/sys/bus/pci/devices/0000:00:00.0/config"
/* This register of the host bridge maps either RAM or ROM at 0xd0000, which nothing uses. */
#define PAM3 0x93
#define CHIP_0_PAGE 0x3fff00008000
#define ID_OFFSET 8
#define CHANGES 3000

static atomic_bool done;

static void *change_map(void *unused)
{
	int bridge = open(HOST_BRIDGE, O_WRONLY);

	for (int i = 0; i < CHANGES; i++) {
		uint8_t mapping = i % 2 ? 0x30 : 0x00;

		if (pwrite(bridge, &mapping, 1, PAM3) != 1)
			err(2, HOST_BRIDGE);
	}
	done = true;
	return NULL;
}

int main(void)
{
	char *page =
		mmap(NULL, 4096, PROT_READ, MAP_SHARED, open("/dev/mem", O_RDONLY), CHIP_0_PAGE);
	const volatile uint32_t *id = (uint32_t *)(page + ID_OFFSET);
	pthread_t changer;
	uint32_t expected;

	if (page == MAP_FAILED)
		err(2, "/dev/mem");
	expected = *id;
	pthread_create(&changer, NULL, change_map, NULL);

	for (unsigned int i = 0; !done; i++) {
		uint32_t seen = *id;

		if (seen != expected)
			errx(1, "read 0x%08x in place of the id 0x%08x", seen, expected);
		/* Pauses of all lengths make some reads fall just after a change. */
		for (volatile unsigned int spin = i * 7919 % 100000; spin; spin--)
			;
	}
	return pthread_join(changer, NULL);
}
