/*
 * cond_waits ROUNDS MS [linger]: built without frame pointers. In each round, the main thread waits
 * on a condition for MS under wait_briefly(), and three times as long under wait_long(). It prints
 * the microseconds of each. With `linger`, it then waits for ever under wait_for_ever().
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t asked = PTHREAD_COND_INITIALIZER, answered = PTHREAD_COND_INITIALIZER;
static long delay_ms = -1; /* while nothing is asked */
static long brief_us, long_us;

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *answer(void *unused)
{
	prctl(PR_SET_NAME, "answerer");
	pthread_mutex_lock(&lock);
	while (!unused) {
		while (delay_ms < 0)
			pthread_cond_wait(&asked, &lock);
		if (delay_ms)
			usleep(delay_ms * 1000);
		delay_ms = -1;
		pthread_cond_signal(&answered);
	}
	return NULL;
}

__attribute__((noinline)) static long ask(long ms)
{
	long start = now_us();

	pthread_mutex_lock(&lock);
	delay_ms = ms;
	pthread_cond_signal(&asked);
	while (delay_ms >= 0)
		pthread_cond_wait(&answered, &lock);
	pthread_mutex_unlock(&lock);
	return now_us() - start;
}

__attribute__((noinline, used)) static void wait_briefly(long ms)
{
	brief_us += ask(ms);
}

__attribute__((noinline, used)) static void wait_long(long ms)
{
	long_us += ask(3 * ms);
}

__attribute__((noinline, used)) static void wait_for_ever(void)
{
	long_us += ask(1000000);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 3 || pthread_create(&thread, NULL, answer, NULL))
		return 2;
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		wait_briefly(strtol(argv[2], NULL, 10));
		wait_long(strtol(argv[2], NULL, 10));
	}
	printf("%ld %ld\n", brief_us, long_us);
	fflush(stdout);
	if (argc > 3)
		wait_for_ever();
	return 0;
}
