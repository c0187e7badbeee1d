/*
 * sleep_deep LEVELS [cut]: sleeps until it is killed, under that many frames of descend(). With
 * `cut`, it first makes a page of its stack unreadable, which hides the outer frames.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

static void *outer_frame;

__attribute__((noinline, used)) static void descend(long levels)
{
	volatile char room[2 * PAGE];

	room[0] = 0;
	if (levels > 1) {
		descend(levels - 1);
	} else {
		if (outer_frame &&
		    mprotect((char *)outer_frame - (uintptr_t)outer_frame % PAGE, PAGE, PROT_NONE))
			_exit(1);

		while (!room[0])
			pause();
	}
	room[1] = room[0];
}

/* Far enough below main() that the page of its frame holds nothing else that is in use. */
__attribute__((noinline, used)) static void start(long levels, int cut)
{
	outer_frame = cut ? __builtin_frame_address(0) : NULL;
	descend(levels);
	__asm__ volatile("" ::: "memory");
}

int main(int argc, char **argv)
{
	volatile char room[2 * PAGE];

	if (argc < 2)
		return 2;
	room[0] = 0;
	start(strtol(argv[1], NULL, 10), argc > 2);
	return room[0];
}
