// SPDX-License-Identifier: GPL-2.0
/* NUMACHIP_BEGIN() and NUMACHIP_END(): which region, which chip, and whether a tool is there. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "passes.h"

#define NO_CHIP (-1)
#define PARENTS (-2)

static struct marker_client client;
static atomic_bool is_off;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* How deep this thread is in each region, and the chip on which it entered. */
static __thread struct visit {
	int depth, chip;
} visits[MAX_MARKED];

/* The passes that a child is in are its parent's to end. */
static void disown_visits(void)
{
	for (int i = 0; i < MAX_MARKED; i++)
		visits[i].chip = PARENTS;
}

static void find_tool(void)
{
	const char *address = secure_getenv(NUMACHIP_MARKERS);
	int result = address ? marker_client_open(&client, address) : 0;

	if (result)
		dprintf(STDERR_FILENO, "libnumachip: the markers of process %d are off: %s\n",
			getpid(),
			result == -EPROTO ? "numachip has another version of this library" :
			result == -EPIPE  ? "numachip has ended, or is out of reach" :
					    strerror(-result));
	if (address && !result)
		pthread_atfork(NULL, NULL, disown_visits);
	else
		is_off = true;
}

static int current_chip(void)
{
	unsigned int cpu = sched_getcpu(), cpus = client.table.cpus;

	return cpu < cpus ? client.table.header->chip_of_cpu[cpu] - 1 : NO_CHIP;
}

static void note(enum mistake mistake)
{
	int chip = current_chip();

	table_chip(&client.table, chip == NO_CHIP ? 0 : chip)->mistakes[mistake]++;
}

static bool is_name(const char *name)
{
	return name && *name && strnlen(name, MARK_NAME_SIZE) < MARK_NAME_SIZE;
}

static void begin(const char *name)
{
	int region = is_name(name) ? table_find(&client.table, name, true) : -1;
	struct visit *visit;

	if (region < 0) {
		note(is_name(name) ? MISTAKE_TOO_MANY : MISTAKE_NAME);
		return;
	}
	visit = &visits[region];
	if (visit->depth++ && visit->chip != PARENTS)
		return;
	*visit = (struct visit){ 1, current_chip() };
	if (visit->chip == NO_CHIP)
		note(MISTAKE_UNCOUNTED_CHIP);
	else
		pass_begin(&client, visit->chip, region);
}

static void end(const char *name)
{
	int region = is_name(name) ? table_find(&client.table, name, false) : -1;
	struct visit *visit;
	bool has_moved;

	/* The begin has been noted already. */
	if (region < 0 && (!is_name(name) || client.table.header->regions == MAX_MARKED))
		return;
	if (region < 0 || !visits[region].depth) {
		note(MISTAKE_UNMATCHED);
		return;
	}
	visit = &visits[region];
	if (--visit->depth || visit->chip < 0)
		return;
	has_moved = current_chip() != visit->chip;
	pass_end(&client, visit->chip, region, has_moved);
	if (has_moved)
		note(MISTAKE_MOVED);
}

/* This is apart so that a program which runs alone pays for no more than one test. */
__attribute__((noinline)) static void mark(const char *name, void (*action)(const char *name))
{
	int saved_errno = errno;

	pthread_once(&once, find_tool);
	if (!is_off && !client.table.header->is_over)
		action(name);
	else if (!atomic_exchange(&is_off, true))
		marker_client_return(&client);
	errno = saved_errno;
}

void numachip_marker_begin(const char *name)
{
	if (!atomic_load_explicit(&is_off, memory_order_relaxed))
		mark(name, begin);
}

void numachip_marker_end(const char *name)
{
	if (!atomic_load_explicit(&is_off, memory_order_relaxed))
		mark(name, end);
}
