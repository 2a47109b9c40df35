# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall -pthread $(KHDR_INCLUDES) -I../../.. -Iinclude

TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
TEST_PROGS := perf_test.sh
TEST_FILES := ktap.sh

include ../../../lib.mk

$(TEST_GEN_PROGS): pmu.c emulated.c cost.c guest/emu.c
