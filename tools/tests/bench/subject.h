/* SPDX-License-Identifier: GPL-2.0 */
/* A program whose cost is being measured. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <stdint.h>
#include <sys/types.h>

pid_t subject_start(const char *command, const char *output);
void subject_stop(pid_t pid);
uint64_t subject_cpu_ns(pid_t pid);
/* A field of /proc/PID/status, such as VmRSS. */
long subject_kb(pid_t pid, const char *field);

#endif
