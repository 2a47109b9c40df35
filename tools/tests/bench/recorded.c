// SPDX-License-Identifier: GPL-2.0
/* A program to be recorded. It first touches 64 MiB in small pages, and then computes. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "instructions.h"

#define SIZE (64 << 20)
#define COMPUTING_NS 9800000000L

int main(void)
{
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long turns = COMPUTING_NS / NS_PER_INSTRUCTION / 16;

	if (memory == MAP_FAILED || madvise(memory, SIZE, MADV_NOHUGEPAGE))
		err(1, "taking memory");
	memset(memory, 1, SIZE);
	asm volatile("1: .rept 14; nop; .endr; dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
	return 0;
}
