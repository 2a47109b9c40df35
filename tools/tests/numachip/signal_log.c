// SPDX-License-Identifier: GPL-2.0
/* Until there is a file "go", add each signal and its sender's process id to the file "signals". */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	siginfo_t info;
	sigset_t all;
	FILE *log;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	log = fopen("signals", "a");
	if (!log)
		return 1;
	setlinebuf(log);
	while (access("go", F_OK))
		if (sigtimedwait(&all, &info, &(struct timespec){ 0, 50000000 }) > 0)
			fprintf(log, "%d %d\n", info.si_signo, info.si_pid);
	return fclose(log);
}
