/*
 * Prints its second thread's ID. Then, for each line of input, the first thread calls getppid 100
 * times, the second 10 times, and it prints "done".
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t in_step;

static void call_getppid(int times)
{
	pthread_barrier_wait(&in_step);
	while (times--)
		syscall(SYS_getppid);
	pthread_barrier_wait(&in_step);
}

static void *second_thread(void *unused)
{
	dprintf(STDOUT_FILENO, "%d\n", gettid());
	for (;;)
		call_getppid(10);
	return unused;
}

int main(void)
{
	pthread_t thread;
	char line[16];

	pthread_barrier_init(&in_step, NULL, 2);
	if (pthread_create(&thread, NULL, second_thread, NULL))
		return 1;
	while (fgets(line, sizeof(line), stdin)) {
		call_getppid(100);
		dprintf(STDOUT_FILENO, "done\n");
	}
	return 0;
}
