// SPDX-License-Identifier: GPL-2.0
/* recorded [loads]: first touches 64 MiB in small pages, and then computes, or reads them. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "instructions.h"

#define SIZE (64 << 20)
#define COMPUTING_NS 9800000000L

/* One instruction in four is a load. */
static void read_all(const char *memory)
{
	for (long pass = 0; pass < COMPUTING_NS / NS_PER_INSTRUCTION / (SIZE / 2); pass++) {
		long left = SIZE;

		asm volatile("1: cmpq $0, -8(%1, %0); nop; sub $8, %0; jnz 1b"
			     : "+r"(left)
			     : "r"(memory)
			     : "cc", "memory");
	}
}

int main(int argc, char **argv)
{
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long turns = COMPUTING_NS / NS_PER_INSTRUCTION / 16;

	if (memory == MAP_FAILED || madvise(memory, SIZE, MADV_NOHUGEPAGE))
		err(1, "taking memory");
	memset(memory, 1, SIZE);
	if (argc > 1)
		read_all(memory);
	else
		asm volatile("1: .rept 14; nop; .endr; dec %0; jnz 1b"
			     : "+r"(turns)
			     :
			     : "cc", "memory");
	return 0;
}
