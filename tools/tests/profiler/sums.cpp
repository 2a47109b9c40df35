// SPDX-License-Identifier: GPL-2.0
/* Fills 32 MiB on CPU 0 and adds it up on CPU 1, all in the templates of the system's headers. */
#include <numeric>
#include <sched.h>
#include <vector>

static void move_to(int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

namespace ledger
{
__attribute__((noinline)) std::vector<long> open_accounts(long count)
{
	return std::vector<long>(count, count); /* first touch */
}

__attribute__((noinline)) long balance(const std::vector<long> &accounts)
{
	return std::accumulate(accounts.begin(), accounts.end(), 0L); /* reader */
}
} // namespace ledger

int main()
{
	move_to(0);
	std::vector<long> accounts = ledger::open_accounts(4L << 20);

	move_to(1);
	return ledger::balance(accounts) < 0;
}
