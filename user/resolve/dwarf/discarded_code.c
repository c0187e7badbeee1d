#include "resolve/dwarf/discarded_code.h"

#include "util/basics.h"

#include <dwarf.h>

/* Each byte of the address that discarded code is moved to, which suits either byte order. */
#define FAR_AWAY 0xfe
#define LEB128_MORE 0x80

/* A read past the end gives 0, and leaves nothing to read. */
struct cursor {
	uint8_t *at, *end;
	bool is_big_endian;
};

struct code_extent code_extent_of(Elf *elf)
{
	struct code_extent code = {UINT64_MAX, 0};
	GElf_Ehdr file;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR)) {
			code.start = MIN(code.start, header.sh_addr);
			code.end = MAX(code.end, add_saturating(header.sh_addr, header.sh_size));
		}
	}
	/* A module has not been through a final link. */
	if (!code.end || !gelf_getehdr(elf, &file) || file.e_type == ET_REL)
		return (struct code_extent){0, UINT64_MAX};
	return code;
}

static size_t bytes_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static struct cursor take_bytes(struct cursor *cursor, uint64_t size)
{
	struct cursor part = *cursor;

	cursor->at += MIN(size, bytes_left(cursor));
	part.end = cursor->at;
	return part;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
	struct cursor bytes = take_bytes(cursor, size);
	uint64_t number = 0;

	for (size_t i = 0; bytes_left(&bytes) == size && i < size; i++)
		number = number << 8 | bytes.at[bytes.is_big_endian ? i : size - 1 - i];
	return number;
}

static uint64_t take_leb128(struct cursor *cursor)
{
	uint64_t number = 0, byte = LEB128_MORE;

	for (size_t shift = 0; byte & LEB128_MORE; shift += 7) {
		byte = take_number(cursor, 1);
		if (shift < 64)
			number |= (byte & (LEB128_MORE - 1)) << shift;
	}
	return number;
}

enum sequence {
	SEQUENCE_UNPLACED,
	SEQUENCE_KEPT,
	SEQUENCE_DISCARDED,
};

/* A sequence's first address decides: gold leaves the later ones at their offsets from 0. */
static enum sequence run_extended(struct cursor operation, enum sequence sequence,
				  struct code_extent code)
{
	uint64_t opcode = take_number(&operation, 1);
	uint8_t *operand = operation.at;
	size_t size = bytes_left(&operation);

	if (opcode != DW_LNE_set_address)
		return opcode == DW_LNE_end_sequence ? SEQUENCE_UNPLACED : sequence;
	if (sequence == SEQUENCE_UNPLACED)
		sequence = is_discarded(code, take_number(&operation, size)) ? SEQUENCE_DISCARDED
									     : SEQUENCE_KEPT;
	if (sequence == SEQUENCE_DISCARDED)
		memset(operand, FAR_AWAY, size);
	return sequence;
}

/* `operand_counts` has a byte for each standard opcode, from 1. The rest take no operands. */
static void run_program(struct cursor program, struct cursor operand_counts,
			struct code_extent code)
{
	enum sequence sequence = SEQUENCE_UNPLACED;

	while (bytes_left(&program)) {
		uint8_t opcode = *program.at++;

		if (opcode > bytes_left(&operand_counts))
			continue;
		if (!opcode) {
			uint64_t size = take_leb128(&program);

			sequence = run_extended(take_bytes(&program, size), sequence, code);
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			take_bytes(&program, sizeof(uint16_t));
		} else {
			for (uint8_t left = operand_counts.at[opcode - 1]; left; left--)
				take_leb128(&program);
		}
	}
}

static void run_unit(struct cursor unit, size_t offset_size, struct code_extent code)
{
	uint64_t version = take_number(&unit, sizeof(uint16_t));

	/* The sizes of an address and of a segment selector. */
	take_bytes(&unit, version >= 5 ? 2 : 0);

	uint64_t header_size = take_number(&unit, offset_size);
	struct cursor header = take_bytes(&unit, header_size);

	/* From minimum_instruction_length to line_range. */
	take_bytes(&header, version >= 4 ? 5 : 4);

	uint64_t opcode_base = take_number(&header, 1);

	if (opcode_base)
		run_program(unit, take_bytes(&header, opcode_base - 1), code);
}

void discarded_lines_move(uint8_t *section, size_t size, bool is_big_endian,
			  struct code_extent code)
{
	struct cursor units = {.is_big_endian = is_big_endian};

	units.at = section;
	units.end = section + size;
	while (bytes_left(&units)) {
		uint64_t length = take_number(&units, sizeof(uint32_t));
		size_t offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);

		if (offset_size == sizeof(uint64_t))
			length = take_number(&units, offset_size);
		run_unit(take_bytes(&units, length), offset_size, code);
	}
}
