# SPDX-License-Identifier: GPL-2.0
# Small programs, each with one fault, and its fix behind --fixed.

EXAMPLES := $(addprefix build/examples/,first_touch false_sharing hot_lock)

build/examples/%: $(call objects,tools/examples/%.c tools/examples/team.c)
	$(link)
