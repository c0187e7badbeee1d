#include "resolve/unwind/cfi_index.h"

#include "util/basics.h"
#include "util/scope.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_ENTRY_SIZE (4 * MIB)
#define POINTER_FORMAT 0x0f
#define INLINE_OPERAND 0x3f
#define LEB128_MORE 0x80
#define LEB128_BITS 7

struct cursor {
	const uint8_t *at, *end;
};

/* What an FDE takes from its CIE. */
struct common {
	uint64_t offset;
	uint8_t pointer_encoding;
	bool has_augmentation;
};

typedef VEC(struct common) common_list;

/*
 * Each instruction's operands: r a register, n a number, e an expression, p a pointer, and a digit
 * for that many bytes.
 */
static const char *const OPERANDS[INLINE_OPERAND + 1] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "p",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "e",
	[DW_CFA_expression] = "re",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "re",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static bool skip(struct cursor *cursor, uint64_t size)
{
	if (size > (uint64_t)(cursor->end - cursor->at))
		return false;
	cursor->at += size;
	return true;
}

static bool read_bytes(struct cursor *cursor, void *value, size_t size)
{
	return skip(cursor, size) && memcpy(value, cursor->at - size, size);
}

/* Signed numbers read as unsigned, which is enough to step over them. */
static bool read_number(struct cursor *cursor, uint64_t *value)
{
	uint8_t byte;

	*value = 0;
	for (int shift = 0; shift < 64 && read_bytes(cursor, &byte, 1); shift += LEB128_BITS) {
		*value |= (uint64_t)(byte & ~LEB128_MORE) << shift;
		if (!(byte & LEB128_MORE))
			return true;
	}
	return false;
}

/* Only the forms that linkers write. The value does not include what it is relative to. */
static bool read_pointer(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
	uint32_t narrow;

	if (encoding & ~(POINTER_FORMAT | DW_EH_PE_pcrel | DW_EH_PE_indirect))
		return false;
	switch (encoding & POINTER_FORMAT) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_bytes(cursor, value, sizeof(*value));
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		if (!read_bytes(cursor, &narrow, sizeof(narrow)))
			return false;
		*value = encoding & DW_EH_PE_signed ? (uint64_t)(int32_t)narrow : narrow;
		return true;
	default:
		return false;
	}
}

static bool check_operand(struct cursor *cursor, char kind, const struct common *common)
{
	uint64_t value;

	switch (kind) {
	case 'r':
		return read_number(cursor, &value) && value <= CFI_MAX_REGISTER;
	case 'n':
		return read_number(cursor, &value);
	case 'e':
		return read_number(cursor, &value) && value <= CFI_MAX_EXPRESSION_SIZE &&
		       skip(cursor, value);
	case 'p':
		return read_pointer(cursor, common->pointer_encoding, &value);
	default:
		return skip(cursor, (uint64_t)(kind - '0'));
	}
}

static const char *operands_of(uint8_t opcode)
{
	if (opcode <= INLINE_OPERAND)
		return OPERANDS[opcode];
	return (opcode & ~INLINE_OPERAND) == DW_CFA_offset ? "n" : "";
}

static bool check_instructions(struct cursor cursor, const struct common *common)
{
	int remembered = 0;
	uint8_t opcode;

	while (read_bytes(&cursor, &opcode, 1)) {
		const char *operands = operands_of(opcode);

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (!operands || remembered < 0 || remembered > CFI_MAX_REMEMBERED_STATES)
			return false;
		for (; *operands; operands++)
			if (!check_operand(&cursor, *operands, common))
				return false;
	}
	return true;
}

static bool read_augmentation(struct cursor *data, char letter, struct common *common)
{
	uint8_t encoding;
	uint64_t personality;

	switch (letter) {
	case 'R':
		return read_bytes(data, &common->pointer_encoding, 1) &&
		       !(common->pointer_encoding & DW_EH_PE_indirect);
	case 'P':
		return read_bytes(data, &encoding, 1) && read_pointer(data, encoding, &personality);
	case 'L':
		return skip(data, 1);
	default:
		return strchr("SBG", letter); /* flags, with no data */
	}
}

static bool check_cie(const Dwarf_CIE *cie, struct common *common)
{
	const char *letter = cie->augmentation;

	common->has_augmentation = *letter == 'z';
	if (common->has_augmentation) {
		struct cursor data = {cie->augmentation_data, cie->initial_instructions};

		while (*++letter)
			if (!read_augmentation(&data, *letter, common))
				return false;
	}
	return !*letter && cie->initial_instructions <= cie->initial_instructions_end &&
	       check_instructions(
		       (struct cursor){cie->initial_instructions, cie->initial_instructions_end},
		       common);
}

/* `body` is the address of `fde->start`. */
static bool check_fde(const Dwarf_FDE *fde, const struct common *common, uint64_t body,
		      struct cfi_index_row *row)
{
	struct cursor cursor = {fde->start, fde->end};
	uint64_t augmentation_size;

	if (!read_pointer(&cursor, common->pointer_encoding, &row->function) ||
	    !read_pointer(&cursor, common->pointer_encoding, &row->length) || !row->length)
		return false;
	if (common->pointer_encoding & DW_EH_PE_pcrel)
		row->function += body;
	if (common->has_augmentation &&
	    !(read_number(&cursor, &augmentation_size) && skip(&cursor, augmentation_size)))
		return false;
	return check_instructions(cursor, common);
}

DEFINE_ORDER(compare_offsets, struct common, offset)

DEFINE_ORDER(compare_functions, struct cfi_index_row, function)

static const struct common *find_common(const common_list *commons, uint64_t offset)
{
	struct common key = {.offset = offset};

	if (!commons->count)
		return NULL;
	return bsearch(&key, commons->items, commons->count, sizeof(key), compare_offsets);
}

bool cfi_index_build(const unsigned char ident[EI_NIDENT], Elf_Data *frames, uint64_t address,
		     cfi_index *index)
{
	AUTO_VEC common_list commons = {0};

	for (Dwarf_Off offset = 0, next; offset < frames->d_size; offset = next) {
		Dwarf_CFI_Entry entry;

		/* The size of a terminator entry, which more entries may follow. */
		next = offset + sizeof(uint32_t);

		int status = dwarf_next_cfi(ident, frames, true, offset, &next, &entry);

		if (next <= offset || next > frames->d_size)
			next = offset + sizeof(uint32_t);
		if (status || next - offset > MAX_ENTRY_SIZE)
			continue;
		if (dwarf_cfi_cie_p(&entry)) {
			struct common common = {.offset = offset};

			if (check_cie(&entry.cie, &common) && !VEC_PUSH(&commons, common))
				return false;
			continue;
		}

		const struct common *common = find_common(&commons, entry.fde.CIE_pointer);
		uint64_t body = address + (uint64_t)(entry.fde.start - (uint8_t *)frames->d_buf);
		struct cfi_index_row row = {.entry = address + offset};

		if (common && check_fde(&entry.fde, common, body, &row) && !VEC_PUSH(index, row))
			return false;
	}
	VEC_SORT(index, compare_functions);
	return true;
}
