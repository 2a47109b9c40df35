// SPDX-License-Identifier: GPL-2.0
/*
 * False sharing. Each thread has a state of its own, but neighbours' states lie in one 64-byte
 * line, which moves between their servers at every write. The fix gives each state a line.
 */
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

#define DARTS (20000 * work_percent)

struct player {
	unsigned int seed, hits;
};

#define PLAYERS_PER_LINE (64 / sizeof(struct player))

static _Alignas(64) struct player players[MAX_THREADS * PLAYERS_PER_LINE];

static struct player *player_of(int thread)
{
	return &players[fixed ? thread * PLAYERS_PER_LINE : (size_t)thread];
}

static void throw_darts(int thread)
{
	struct player *player = player_of(thread);

	player->seed = thread + 1;
	for (int dart = DARTS / threads; dart > 0; dart--) {
		double x = (double)rand_r(&player->seed) / RAND_MAX;
		double y = (double)rand_r(&player->seed) / RAND_MAX;

		player->hits += x * x + y * y < 1;
	}
}

int main(int argc, char **argv)
{
	double hits = 0;

	team_init(argc, argv, "Estimate pi, with all threads' states in one cache line.");
	team_run(throw_darts);

	for (int thread = 0; thread < threads; thread++)
		hits += player_of(thread)->hits;
	printf("Pi is about %.3f\n", 4 * hits / DARTS);
	return 0;
}
