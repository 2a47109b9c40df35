// SPDX-License-Identifier: GPL-2.0
/* Prints where its variables and some instructions are, and what they are. It is C and C++. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
#include <array>
#include <atomic>
#endif

/* The variable, with its function and line, has @member at @address. A dash is none. */
#define AT(address, variable, function, line, member)                                  \
	printf("data %p %p %zu %s %s %d %s\n", (void *)(address), (void *)&(variable), \
	       sizeof(variable), #variable, function, line, member)
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define MEMBER(variable, line, member) AT(&variable member, variable, "-", line, #member)

#define INSTRUCTION(text, width, is_exchange)                                          \
	do {                                                                           \
		void *address;                                                         \
		__asm__("lea 1f(%%rip), %0; jmp 2f; 1: " text "; 2:" : "=r"(address)); \
		printf("code %p %d %d %s\n", address, width, is_exchange, text);       \
	} while (0)

typedef volatile struct {
	char flag;
	long hits;
} slot;

struct mixed {
	long sent, received;
	pthread_mutex_t lock;
	slot slots[3];
	struct {
		int inner;
	};
	union {
		int whole;
		float real;
	} either;
	union {
		long count;
		char padding[64];
	} line;
	const char *text;
	unsigned int low : 4, high : 4, wide : 16;
};

static const int first_line = __LINE__ + 1;
struct mixed stats;
static slot slots[5];
static short grid[4][7] = { { 1 } };
long total;

#ifdef __cplusplus
struct empty {
};
struct base {
	long inherited;
};
struct derived : empty, base {
	static int shared;
	std::atomic<long> counter;
	std::array<std::array<slot, 2>, 3> table;
};

static const int cxx_line = __LINE__ + 3;
namespace space
{
derived object;
}

static void print_classes()
{
	MEMBER(space::object, cxx_line, .inherited);
	MEMBER(space::object, cxx_line, .counter);
	MEMBER(space::object, cxx_line, .table[2][1].hits);
}
#endif

static void print_own(int unused)
{
	static slot calls;

	AT(&calls.hits, calls, "print_own", __LINE__ - 2, ".hits");
}

static void print_variables(void)
{
	char *bits = (char *)(&stats.text + 1);

	MEMBER(stats, first_line, .sent);
	MEMBER(stats, first_line, .received);
	MEMBER(stats, first_line, .slots[2].hits);
	MEMBER(stats, first_line, .inner);
	MEMBER(stats, first_line, .either);
	MEMBER(stats, first_line, .line.count);
	MEMBER(stats, first_line, .text);
	AT((char *)&stats.received + 7, stats, "-", first_line, ".received");
	AT((char *)&stats.lock + 8, stats, "-", first_line, ".lock");
	AT(bits, stats, "-", first_line, "-");
	AT(bits + 1, stats, "-", first_line, ".wide");
	AT(bits + 2, stats, "-", first_line, ".wide");
	AT(bits + 3, stats, "-", first_line, "-");
	MEMBER(slots, first_line + 1, [3].hits);
	AT(&slots[3].flag + 1, slots, "-", first_line + 1, "-");
	MEMBER(grid, first_line + 2, [2][5]);
	AT(&total, total, "-", first_line + 3, "-");
	print_own(0);
#ifdef __cplusplus
	print_classes();
#endif
}

static void print_instructions(void)
{
	INSTRUCTION("movb $1, (%%rdi)", 1, 0);
	INSTRUCTION("movzwl 2(%%rdi), %%eax", 2, 0);
	INSTRUCTION("addsd (%%rdi,%%rsi,8), %%xmm0", 8, 0);
	INSTRUCTION("comisd (%%rdi), %%xmm0", 8, 0);
	INSTRUCTION("comiss (%%rdi), %%xmm0", 4, 0);
	INSTRUCTION("movups %%xmm0, (%%rdi)", 16, 0);
	INSTRUCTION("vmovupd (%%rdi), %%ymm0", 32, 0);
	INSTRUCTION("rep stosq", 8, 0);
	INSTRUCTION("rep movsb", 1, 0);
	INSTRUCTION("rep stosw", 2, 0);
	INSTRUCTION("push %%rax", 8, 0);
	INSTRUCTION("ret", 8, 0);
	INSTRUCTION("lock xaddl %%eax, (%%rdi)", 4, 0);
	INSTRUCTION("lock cmpxchgq %%rsi, (%%rdi)", 8, 0);
	INSTRUCTION("lock cmpxchg16b (%%rdi)", 16, 0);
	INSTRUCTION("xchgl %%eax, (%%rdi)", 4, 1);
	INSTRUCTION("lock btsq $0, (%%rdi)", 8, 1);
	INSTRUCTION("xchgl %%ebx, %%ecx", 0, 0);
	INSTRUCTION("lea 8(%%rdi), %%rax", 0, 0);
	INSTRUCTION(".byte 6", 0, 0);
}

/* Its address is never taken, so clang makes a variable of each member. */
static struct {
	long first, second;
} split;

long add_to_split(long amount)
{
	split.first += amount;
	split.second += split.first;
	return split.second;
}

int main(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	while (maps && fgets(line, sizeof(line), maps) && !strstr(line, " r-xp "))
		continue;
	printf("map %s", line);
	printf("outside %p\n", (void *)line);
	print_variables();
	print_instructions();
	return 0;
}
