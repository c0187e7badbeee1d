/* Makes 100 32-bit calls of getpid, whose number is that of the native writev, and 7 of writev. */
#include <sys/syscall.h>
#include <unistd.h>

#define GETPID_32_BIT 20

int main(void)
{
#ifdef __x86_64__
	for (int i = 0; i < 100; i++) {
		long result = GETPID_32_BIT;

		__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
		if (result <= 0)
			return 1;
	}
#endif
	for (int i = 0; i < 7; i++)
		syscall(SYS_writev, -1, NULL, 0);
	return 0;
}
