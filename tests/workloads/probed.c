/*
 * probed COUNT [wait]: calls functions and hits USDT probes a known number of times, from known
 * callers. With "wait", it prints a line and reads one first. `probed COUNT THREADS` has that many
 * threads do it at once.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the header's own name */
#include <sys/sdt.h>

#if __has_attribute(noclone)
#define KEPT __attribute__((noinline, noclone, used))
#else
#define KEPT __attribute__((noinline, used))
#endif
#define SEMAPHORE __attribute__((section(".probes"), used)) volatile unsigned short
/* Keeps a call from becoming a jump. */
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define MOST_THREADS 64
#define PAGE 65536

SEMAPHORE shop_order__placed_semaphore, shop_opened_semaphore, shop_counted_semaphore,
	shop_untouched_semaphore, shop_totalled_semaphore, shop_pointed_semaphore;

static long count;
static volatile long total;
/* Far from anything that the program reads, so that its page is not mapped in. */
static const char far_away[3 * PAGE] __attribute__((aligned(PAGE))) = {[PAGE] = 'f', 'a', 'r'};

KEPT static void add_up(long size)
{
	total += size;
}

KEPT static void take_order(const char *item, int result, long size)
{
	if (shop_order__placed_semaphore)
		STAP_PROBE3(shop, order__placed, item, result, size);
	add_up(size);
	AFTER_CALL();
}

KEPT static void buy_tea(void)
{
	char item[] = "tea";

	take_order(item, 0, 3);
	AFTER_CALL();
}

KEPT static void buy_cake(void)
{
	char item[] = "cake;\n\033[2J\xff 1";

	take_order(item, -2, 100);
	AFTER_CALL();
}

KEPT static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	AFTER_CALL();
}

KEPT static void *shop(void *unused)
{
	for (long i = 0; i < count; i++) {
		buy_tea();
		buy_tea();
		buy_cake();
		STAP_PROBE1(shop, counted, i);
	}
	return unused;
}

int main(int argc, char **argv)
{
	long thread_count = argc > 2 ? strtol(argv[2], NULL, 10) % MOST_THREADS : 0;
	pthread_t threads[MOST_THREADS];
	const long *unreached = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (argc > 2 && !strcmp(argv[2], "wait") &&
	    (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;
	STAP_PROBE(shop, opened);
	STAP_PROBE1(shop, untouched, &far_away[PAGE]);
	STAP_PROBE1(shop, totalled, total);
	STAP_PROBE1(shop, pointed, *unreached);
	descend(3);
	for (long i = 0; i < thread_count; i++)
		if (pthread_create(&threads[i], NULL, shop, NULL))
			return 1;
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	if (!thread_count)
		shop(NULL);
	AFTER_CALL();
	return 0;
}
