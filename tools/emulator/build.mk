# SPDX-License-Identifier: GPL-2.0
# The emulated machine.

SETUP := tools/emulator/setup
BOOT := tools/emulator/boot.py
KERNEL ?= 6.12

C_OPTIONS += -Itools/emulator/include
MODEL_OBJS := $(call objects,$(wildcard tools/emulator/model/*.c))
EMU_OBJ := $(call objects,tools/emulator/guest/emu.c)

build/bin/numachip-emu: $(call objects,tools/emulator/guest/numachip-emu.c) $(EMU_OBJ)
	$(link)

.PHONY: qemu guest-programs machine demo dashboard shell run

qemu:
	@$(SETUP)/qemu.sh

kernel-%: FORCE
	@$(SETUP)/kernel.sh $*
	@$(SETUP)/initramfs.sh $(CACHE)/kernels/$*

module-%: kernel-%
	@$(MAKE) -s modules KDIR=$(CACHE)/kernels/$*/headers MODULE_DIR=build/modules/$* >&2

GUEST_PACKAGES := build-essential python3 linux-perf kmod numactl
GUEST_PROGRAMS := build/bin/numachip-emu $(EXAMPLES)

# The packages come first, so that make finds a compiler and headers.
guest-programs: tools
	@$(SETUP)/packages.sh $(GUEST_PACKAGES)
	@$(MAKE) -s FILES_ONLY=1 $(GUEST_PROGRAMS) >&2

machine: qemu module-$(KERNEL) guest-programs

demo: machine
	@echo "==> Booting the emulated machine" >&2
	@$(BOOT) --kernel $(KERNEL) $(MACHINE) tools/emulator/guest/demo

PORT ?= 9747
dashboard: machine
	@echo "==> Booting the emulated machine" >&2
	@trap 'exit 0' INT; $(BOOT) --kernel $(KERNEL) --forward $(PORT) $(MACHINE) \
		'tools/emulator/guest/dashboard $(PORT)'

shell: machine
	@$(BOOT) --kernel $(KERNEL) $(MACHINE)

# The command travels in the environment, so that make leaves its $ and quotes alone.
unexport CMD
run: export NUMACHIP_COMMAND := $(value CMD)
run: machine
	@test -n "$$NUMACHIP_COMMAND" || { echo "usage: make run CMD='command'" >&2; exit 2; }
	@$(BOOT) --kernel $(KERNEL) $(MACHINE) -- "$$NUMACHIP_COMMAND"
