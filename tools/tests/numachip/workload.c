// SPDX-License-Identifier: GPL-2.0
/*
 * Programs with planted interference, made of the emulator's traffic profiles.
 *
 *   workload victim   streams on chip 0 for 2 s; beside the bully, it contends for 3 s
 *   workload bully    streams on chip 1 until it is stopped
 *   workload innocent streams on chip 2 until it is stopped, and harms nobody
 */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <emu.h>

static void stream_until_stopped(int chip)
{
	sigset_t stop;
	int signal;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	emu_chip_set(chip, EMU_PROFILE, EMU_STREAMING);
	sigwait(&stop, &signal);
	emu_chip_set(chip, EMU_PROFILE, EMU_IDLE);
}

int main(int argc, char **argv)
{
	if (argc != 2 || !emu_open())
		errx(2, "usage, in the emulated machine: workload victim|bully|innocent");

	if (!strcmp(argv[1], "victim")) {
		bool bullied = emu_chip_get(1, EMU_PROFILE) == EMU_STREAMING;

		emu_chip_set(0, EMU_PROFILE, bullied ? EMU_CONTENDED : EMU_STREAMING);
		sleep(bullied ? 3 : 2);
		emu_chip_set(0, EMU_PROFILE, EMU_IDLE);
	} else {
		stream_until_stopped(strcmp(argv[1], "bully") ? 2 : 1);
	}
	return 0;
}
