#include "resolve/unwind/instructions.h"

#include "util/basics.h"

#include <elf.h>

#define STARTS_WITH(bytes, literal) (memcmp(bytes, literal, sizeof(literal) - 1) == 0)
#define ENDS_WITH(end, literal) STARTS_WITH((end) - (sizeof(literal) - 1), literal)

#define X86_CALL_RELATIVE 0xe8
#define X86_CALL_RELATIVE_LENGTH 5
#define X86_GROUP_5 0xff
#define X86_GROUP_5_CALL 2
#define X86_LONGEST_CALL 7

static unsigned int traits(bool after_call, bool after_syscall, bool signal_return)
{
	return (after_call ? SITE_AFTER_CALL : 0) | (after_syscall ? SITE_AFTER_SYSCALL : 0) |
	       (signal_return ? SITE_SIGNAL_RETURN : 0);
}

/* From the opcode on: its ModRM byte says whether a SIB byte and a displacement follow. */
static bool is_x86_indirect_call(const uint8_t *code, int length)
{
	int mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;

	if (code[0] != X86_GROUP_5 || operation != X86_GROUP_5_CALL)
		return false;
	if (mode == 3)
		return length == 2;

	bool has_sib = base == 4;

	if (has_sib && length > 2)
		base = code[2] & 7;

	int displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;

	return length == 2 + has_sib + displacement;
}

static unsigned int x86_traits(const uint8_t *end, const uint8_t *after)
{
	bool after_call = end[-X86_CALL_RELATIVE_LENGTH] == X86_CALL_RELATIVE;

	for (int length = 2; length <= X86_LONGEST_CALL; length++)
		after_call = after_call || is_x86_indirect_call(end - length, length);
	return traits(after_call,
		      ENDS_WITH(end, "\x0f\x05") /* syscall */ ||
			      ENDS_WITH(end, "\xcd\x80") /* int $0x80 */,
		      /* mov $SYS_rt_sigreturn, %rax; syscall */
		      STARTS_WITH(after, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"));
}

static unsigned int arm64_traits(const uint8_t *end, const uint8_t *after)
{
	uint32_t last = end[-4] | end[-3] << 8 | end[-2] << 16 | (uint32_t)end[-1] << 24;
	bool is_bl = (last & 0xfc000000) == 0x94000000;
	bool is_blr = (last & 0xfefff000) == 0xd63f0000; /* also with pointer authentication */

	return traits(is_bl || is_blr, ENDS_WITH(end, "\x01\0\0\xd4") /* svc #0 */,
		      /* mov x8, #SYS_rt_sigreturn; svc #0 */
		      STARTS_WITH(after, "\x68\x11\x80\xd2\x01\0\0\xd4"));
}

static unsigned int s390_traits(const uint8_t *end, const uint8_t *after)
{
	bool is_brasl = end[-6] == 0xc0 && (end[-5] & 0xf) == 5;
	bool is_bras = end[-4] == 0xa7 && (end[-3] & 0xf) == 5;
	bool is_bas = end[-4] == 0x4d, is_basr = end[-2] == 0x0d, is_svc = end[-2] == 0x0a;
	bool is_old = STARTS_WITH(after, "\x0a\x77"); /* svc SYS_sigreturn */
	bool is_new = STARTS_WITH(after, "\x0a\xad"); /* svc SYS_rt_sigreturn */

	return traits(is_brasl || is_bras || is_bas || is_basr, is_svc, is_old || is_new) |
	       (is_old ? SITE_OLD_SIGNAL_RETURN : 0);
}

unsigned int instruction_traits(unsigned int machine, const uint8_t before[INSTRUCTION_WINDOW],
				const uint8_t after[INSTRUCTION_WINDOW])
{
	const uint8_t *end = before + INSTRUCTION_WINDOW;

	switch (machine) {
	case EM_386:
	case EM_X86_64:
		return x86_traits(end, after);
	case EM_AARCH64:
		return arm64_traits(end, after);
	case EM_S390:
		return s390_traits(end, after);
	default:
		return SITE_AFTER_CALL;
	}
}
