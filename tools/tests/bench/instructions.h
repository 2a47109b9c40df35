/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_INSTRUCTIONS_H
#define BENCH_INSTRUCTIONS_H

/* In virtual time, a busy guest's clock is a count of its instructions. */
#define NS_PER_INSTRUCTION 2

#endif
