#include "unit.h"

#include "arch/arch.h"

#include <elf.h>

#define AFTER(machine, code) traits_after(machine, code, sizeof(code) - 1)

static unsigned int traits_after(unsigned int machine, const char *code, size_t size)
{
	uint8_t before[INSTRUCTION_WINDOW] = {0}, after[INSTRUCTION_WINDOW] = {0};

	memcpy(before + sizeof(before) - size, code, size);
	return instruction_traits(machine, before, after);
}

TEST(x86_calls_in_every_form)
{
	assert_int_equal(AFTER(EM_X86_64, "\xe8\1\2\3\4"), SITE_AFTER_CALL);
	assert_int_equal(AFTER(EM_X86_64, "\x41\xff\xd4"), SITE_AFTER_CALL); /* *%r12 */
	assert_int_equal(AFTER(EM_X86_64, "\xff\x10"), SITE_AFTER_CALL); /* *(%rax) */
	assert_int_equal(AFTER(EM_X86_64, "\xff\x55\x08"), SITE_AFTER_CALL); /* *8(%rbp) */
	assert_int_equal(AFTER(EM_X86_64, "\xff\x14\x24"), SITE_AFTER_CALL); /* *(%rsp) */
	assert_int_equal(AFTER(EM_X86_64, "\xff\x15\1\2\3\4"), SITE_AFTER_CALL); /* *N(%rip) */
	assert_int_equal(AFTER(EM_X86_64, "\xff\x14\xc5\1\2\3\4"), SITE_AFTER_CALL);
	assert_int_equal(AFTER(EM_X86_64, "\xff\x94\x24\1\2\3\4"), SITE_AFTER_CALL);
}

TEST(x86_other_instructions)
{
	assert_int_equal(AFTER(EM_X86_64, "\xff\xe0"), 0); /* jmp *%rax */
	assert_int_equal(AFTER(EM_X86_64, "\xff\xd0\xc3"), 0);
	assert_int_equal(AFTER(EM_X86_64, "\x0f\x05"), SITE_AFTER_SYSCALL);
}

TEST(arm64)
{
	assert_int_equal(AFTER(EM_AARCH64, "\xf0\xff\xff\x97"), SITE_AFTER_CALL); /* bl */
	assert_int_equal(AFTER(EM_AARCH64, "\x60\x00\x3f\xd6"), SITE_AFTER_CALL); /* blr x3 */
	assert_int_equal(AFTER(EM_AARCH64, "\x22\x08\x3f\xd7"), SITE_AFTER_CALL); /* blraa */
	assert_int_equal(AFTER(EM_AARCH64, "\xc0\x03\x5f\xd6"), 0); /* ret */
	assert_int_equal(AFTER(EM_AARCH64, "\x01\x00\x00\xd4"), SITE_AFTER_SYSCALL);
}

TEST(s390x)
{
	assert_int_equal(AFTER(EM_S390, "\xc0\xe5\1\2\3\4"), SITE_AFTER_CALL); /* brasl */
	assert_int_equal(AFTER(EM_S390, "\x0d\xe1"), SITE_AFTER_CALL); /* basr */
	assert_int_equal(AFTER(EM_S390, "\x07\xfe"), 0); /* br %r14 */
	assert_int_equal(AFTER(EM_S390, "\x0a\x0b"), SITE_AFTER_SYSCALL);
}

RUN_TESTS(cmocka_unit_test(x86_calls_in_every_form), cmocka_unit_test(x86_other_instructions),
	  cmocka_unit_test(arm64), cmocka_unit_test(s390x))
