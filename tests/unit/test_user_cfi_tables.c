#include "unit.h"

#include "damaged_elf.h"
#include "resolve/elf/elf_file.h"
#include "resolve/unwind/cfi.h"
#include "resolve/unwind/cfi_index.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>

#define FUNCTION 0x1000
#define CALLER 0x4242
#define STACK MIB
#define MAX_INSTRUCTIONS 2048
#define INDEX_COUNT_AT 8

/* A CIE whose return address is in register 0 and saved at the CFA, and one FDE. */
struct frames {
	uint32_t cie_length, cie_id;
	uint8_t version, augmentation, code_factor, data_factor, return_register;
	uint8_t initial_instructions[11];
	uint32_t fde_length, cie_distance;
	uint64_t function, function_size;
	uint8_t instructions[MAX_INSTRUCTIONS];
};

static struct frames plain_frames(void)
{
	return (struct frames){
		.cie_length = offsetof(struct frames, fde_length) - sizeof(uint32_t),
		.version = 1,
		.code_factor = 1,
		.data_factor = 1,
		.initial_instructions = {DW_CFA_def_cfa, (uint8_t)arch_native()->stack_pointer, 0,
					 DW_CFA_offset, 0},
		.fde_length = sizeof(struct frames) - offsetof(struct frames, cie_distance),
		.cie_distance = offsetof(struct frames, cie_distance),
		.function = FUNCTION,
		.function_size = 1,
	};
}

static bool finds_the_caller(int fd)
{
	struct cfi *cfi = cfi_new(fd, arch_native());
	uint64_t saved = CALLER;
	struct stack_copy stack = {STACK, (const char *)&saved, sizeof(saved)};
	struct frame_state frame = {.pc = FUNCTION};

	frame_state_set(&frame, arch_native()->stack_pointer, STACK);

	bool found = cfi && cfi_step(cfi, FUNCTION, &frame, &stack) == CFI_CALLER;

	cfi_free(cfi);
	return found && frame.pc == CALLER;
}

/* The answer must be the same whether the section or the program headers lead to the frames. */
static bool is_followed(const struct frames *frames)
{
	struct damaged_elf file = damaged_elf_new(".eh_frame");
	AUTO_FREE char *section = calloc(1, file.section.sh_size);

	assert_true(section && file.section.sh_size >= sizeof(*frames));
	assert_int_equal(
		pwrite(file.fd, section, file.section.sh_size, (off_t)file.section.sh_offset),
		file.section.sh_size);
	assert_int_equal(pwrite(file.fd, frames, sizeof(*frames), (off_t)file.section.sh_offset),
			 sizeof(*frames));

	bool by_section = finds_the_caller(file.fd);

	damaged_elf_put(&file, file.name_at, 'x');
	assert_int_equal(finds_the_caller(file.fd), by_section);
	close(file.fd);
	return by_section;
}

static void put_instruction(uint8_t *at, uint8_t opcode, uint64_t operand)
{
	for (*at++ = opcode; operand > 0x7f; operand >>= 7)
		*at++ = (uint8_t)(operand | 0x80);
	*at = (uint8_t)operand;
}

TEST(a_register_past_the_limit_is_refused_in_every_instruction)
{
	const uint8_t opcodes[] = {
		DW_CFA_offset_extended,	   DW_CFA_restore_extended,
		DW_CFA_undefined,	   DW_CFA_same_value,
		DW_CFA_register,	   DW_CFA_expression,
		DW_CFA_val_offset,	   DW_CFA_val_offset_sf,
		DW_CFA_offset_extended_sf, DW_CFA_GNU_negative_offset_extended,
		DW_CFA_val_expression,
	};

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct frames frames = plain_frames();

		put_instruction(frames.instructions, opcodes[i], CFI_MAX_REGISTER);
		assert_true(is_followed(&frames));
		put_instruction(frames.instructions, opcodes[i], CFI_MAX_REGISTER + 1);
		assert_false(is_followed(&frames));
	}
}

TEST(a_register_that_would_take_gigabytes_is_refused_in_a_cie)
{
	struct frames frames = plain_frames();

	assert_true(is_followed(&frames));
	put_instruction(&frames.initial_instructions[5], DW_CFA_undefined, 120 * MIB);
	assert_false(is_followed(&frames));
}

TEST(remembered_states_are_limited)
{
	struct frames frames = plain_frames();

	memset(frames.instructions, DW_CFA_remember_state, CFI_MAX_REMEMBERED_STATES);
	assert_true(is_followed(&frames));
	frames.instructions[CFI_MAX_REMEMBERED_STATES] = DW_CFA_remember_state;
	assert_false(is_followed(&frames));
	frames.instructions[CFI_MAX_REMEMBERED_STATES - 1] = DW_CFA_restore_state;
	assert_true(is_followed(&frames));
}

TEST(expressions_are_limited)
{
	struct frames frames = plain_frames();

	frames.instructions[0] = DW_CFA_expression;
	put_instruction(&frames.instructions[1], ARCH_MAX_REGISTERS, CFI_MAX_EXPRESSION_SIZE);
	assert_true(is_followed(&frames));
	put_instruction(&frames.instructions[1], ARCH_MAX_REGISTERS, CFI_MAX_EXPRESSION_SIZE + 1);
	assert_false(is_followed(&frames));
}

TEST(an_entry_whose_cie_is_not_at_the_start_of_one_is_refused)
{
	struct frames frames = plain_frames();

	frames.cie_distance--;
	assert_false(is_followed(&frames));
}

static void assert_all_are_indexed(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(elf_end) Elf *elf = elf_file_from_fd(fd);
	Elf_Scn *frames = elf_file_section(elf, ".eh_frame");
	const Elf_Data *linkers = elf_file_data(elf_file_section(elf, ".eh_frame_hdr"));
	cfi_index index = {0};
	GElf_Shdr header;
	uint32_t count;

	assert_non_null(gelf_getshdr(frames, &header));
	memcpy(&count, (const char *)linkers->d_buf + INDEX_COUNT_AT, sizeof(count));
	assert_true(cfi_index_build((const unsigned char *)elf_getident(elf, NULL),
				    elf_file_data(frames), header.sh_addr, &index));
	assert_true(count > 0);
	assert_int_equal(index.count, count);
	VEC_FREE(&index);
}

TEST(real_files_keep_every_function_that_their_linker_indexed)
{
	Dl_info library;

	assert_all_are_indexed("/proc/self/exe");
	assert_true(dladdr(stdin, &library));
	assert_all_are_indexed(library.dli_fname);
}

RUN_TESTS(cmocka_unit_test(a_register_past_the_limit_is_refused_in_every_instruction),
	  cmocka_unit_test(a_register_that_would_take_gigabytes_is_refused_in_a_cie),
	  cmocka_unit_test(remembered_states_are_limited),
	  cmocka_unit_test(expressions_are_limited),
	  cmocka_unit_test(an_entry_whose_cie_is_not_at_the_start_of_one_is_refused),
	  cmocka_unit_test(real_files_keep_every_function_that_their_linker_indexed))
