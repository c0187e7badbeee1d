/* C code that uses the frame pointer's register for something else. */
void calledBack(void);
void c_outer(int calls_back);

#ifdef __x86_64__
#define SPOIL_FRAME_POINTER() __asm__ volatile("mov $1, %%ebp" ::: "rbp")
#else
#define SPOIL_FRAME_POINTER() __asm__ volatile("")
#endif

__attribute__((noinline)) static void c_inner(void)
{
	for (long i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

void c_outer(int calls_back)
{
	SPOIL_FRAME_POINTER();
	if (calls_back)
		calledBack();
	c_inner();
	SPOIL_FRAME_POINTER();
}
