/*
 * thread_exec PROGRAM [ARG...]: prints its second thread's ID. After a line of input, the first
 * thread calls getppid 100 times, and the second runs the program.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t in_step;

static void *second_thread(void *command)
{
	dprintf(STDOUT_FILENO, "%d\n", gettid());
	pthread_barrier_wait(&in_step);
	execvp(*(char **)command, command);
	_exit(1);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&in_step, NULL, 2);
	if (argc < 2 || pthread_create(&thread, NULL, second_thread, argv + 1) || getchar() == EOF)
		return 2;
	for (int i = 0; i < 100; i++)
		syscall(SYS_getppid);
	pthread_barrier_wait(&in_step);
	return pthread_join(thread, NULL);
}
