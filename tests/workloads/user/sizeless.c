/* Runs three loops in assembler whose symbols have no size, and one that has no symbol. */
#include <time.h>

#ifdef __x86_64__
#define LOOP(label) "nop\n" label ": dec %rdi\njnz " label "\nret\n"
#else
#define LOOP(label) "nop\n" label ": subs x0, x0, 1\nb.ne " label "\nret\n"
#endif
#define WITH_RULES(code) ".cfi_startproc\n" code ".cfi_endproc\n"
#define EXPORT(name) ".globl " name "\n" name ":\n"

__asm__(".text\n.type with_rules, %function\n" EXPORT("with_rules") WITH_RULES(LOOP("again")));
__asm__(".text\n.type bare, %function\n" EXPORT("bare") LOOP(".Lbare"));
__asm__(".text\n.Lnameless:\n" WITH_RULES(LOOP(".Lagain")));
__asm__(".text\n" EXPORT("untyped") LOOP(".Luntyped"));
__asm__(".data\n.balign 8\n" EXPORT("nameless") ".quad .Lnameless\n.text\n");

void with_rules(long count), bare(long count), untyped(long count);
extern void (*nameless)(long count);

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 4) {
		with_rules(300000);
		bare(300000);
		nameless(300000);
		untyped(300000);
	}
	return 0;
}
