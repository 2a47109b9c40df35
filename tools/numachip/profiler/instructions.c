// SPDX-License-Identifier: GPL-2.0
/* What an instruction does to memory, by the Capstone disassembler. */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <gelf.h>
#include <unistd.h>

#include "object.h"

#define CAPSTONE "libcapstone.so." STRINGIFY(CS_API_MAJOR)
#define MAX_INSTRUCTION 15
#define OPERAND_SIZE_PREFIX 0x66
#define MAX_KEPT_CODE (16 << 20)

#define FIND(library, function) ((typeof(&(function)))dlsym(library, #function))

static struct {
	bool is_tried;
	csh handle;
	typeof(cs_disasm_iter) *decode;
	cs_insn *instruction;
} capstone;

/* It has some 77,000 pointers to relocate, which would slow the start of every command. */
static bool load_capstone(void)
{
	void *library;

	if (capstone.is_tried)
		return capstone.instruction;
	capstone.is_tried = true;
	library = dlopen(CAPSTONE, RTLD_LAZY);
	if (!library || FIND(library, cs_open)(CS_ARCH_X86, CS_MODE_64, &capstone.handle)) {
		warning("cannot load " CAPSTONE ", so the widths of accesses are not known");
		return false;
	}
	FIND(library, cs_option)(capstone.handle, CS_OPT_DETAIL, CS_OPT_ON);
	capstone.decode = FIND(library, cs_disasm_iter);
	capstone.instruction = FIND(library, cs_malloc)(capstone.handle);
	return capstone.instruction;
}

/* A program may be rebuilt or removed while we record. The system's libraries seldom are. */
void keep_code(struct object *object)
{
	int fd = object->is_system ? object_reopen(object) : -1;
	uint64_t start = UINT64_MAX, end = 0;

	if (fd >= 0) {
		close(fd);
		return;
	}
	for (size_t i = 0; i < object->segment_count; i++) {
		const struct segment *segment = &object->segments[i];

		if (segment->is_code) {
			start = MIN(start, segment->offset);
			end = MAX(end, segment->offset + segment->file_size);
		}
	}
	object->code_offset = start;
	if (start < end && end - start <= MAX_KEPT_CODE)
		object->code =
			elf_getdata_rawchunk(object->elf, (int64_t)start, end - start, ELF_T_BYTE);
}

static size_t read_code(const struct object *object, uint64_t offset, uint8_t *bytes)
{
	uint64_t within = offset - object->code_offset;
	ssize_t size;
	int fd;

	if (object->code && within < object->code->d_size) {
		size = (ssize_t)MIN(MAX_INSTRUCTION, object->code->d_size - within);
		memcpy(bytes, (char *)object->code->d_buf + within, size);
		return size;
	}
	fd = object_reopen(object);
	if (fd < 0)
		return 0;
	size = pread(fd, bytes, MAX_INSTRUCTION, (off_t)offset);
	close(fd);
	return MAX(size, 0);
}

static uint8_t width_of(const cs_insn *instruction)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	uint8_t width = 0;

	for (int i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM)
			width = x86->operands[i].size;
	switch (instruction->id) {
	case X86_INS_PUSH:
	case X86_INS_POP:
	case X86_INS_CALL:
	case X86_INS_RET:
	case X86_INS_LEAVE:
		return 8;
	case X86_INS_LEA:
	case X86_INS_NOP:
		return 0;
	/* Capstone 4 has the wrong sizes for the rest. */
	case X86_INS_COMISD:
	case X86_INS_VCOMISD:
		return width ? 8 : 0;
	case X86_INS_COMISS:
	case X86_INS_VCOMISS:
		return width ? 4 : 0;
	case X86_INS_FNSTSW:
	case X86_INS_FXSAVE:
	case X86_INS_FXRSTOR:
	case X86_INS_XSAVE:
	case X86_INS_XSAVEC:
	case X86_INS_XRSTOR:
		return 0;
	case X86_INS_MOVSD:
	case X86_INS_STOSD:
		return instruction->bytes[0] == OPERAND_SIZE_PREFIX ? 2 : width;
	default:
		return width;
	}
}

void location_decode(struct location *location)
{
	uint8_t bytes[MAX_INSTRUCTION];
	uint64_t address = location->address;
	const uint8_t *next = bytes;
	unsigned int id;
	size_t size;

	if (location->is_decoded || !location->object->elf)
		return;
	location->is_decoded = true;
	size = read_code(location->object, location->offset, bytes);
	if (gelf_getclass(location->object->elf) != ELFCLASS64 || !load_capstone() ||
	    !capstone.decode(capstone.handle, &next, &size, &address, capstone.instruction))
		return;
	id = capstone.instruction->id;
	location->width = width_of(capstone.instruction);
	location->is_exchange =
		location->width && (id == X86_INS_XCHG || id == X86_INS_BTS || id == X86_INS_BTR);
}
