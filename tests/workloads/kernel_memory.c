/*
 * Makes the kernel allocate.
 *
 * kernel_memory hold SOCKETS PIPES opens and keeps the sockets, and opens and closes the pipes. It
 * then prints a line, and does the same again for each line of input.
 * kernel_memory bequeath SOCKETS opens them and exits. A child keeps them until its input ends.
 * kernel_memory churn ROUNDS keeps nothing, but has the kernel free in bulk and by kfree_rcu().
 */
#include "util/basics.h"

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))

static KEEP_FRAME void keep_sockets(long count)
{
	for (long i = 0; i < count; i++)
		if (socket(AF_INET, SOCK_STREAM, 0) < 0)
			err(1, "socket");
}

static KEEP_FRAME void close_pipes(long count)
{
	int ends[2];

	for (long i = 0; i < count; i++)
		if (pipe(ends) || close(ends[0]) || close(ends[1]))
			err(1, "pipe");
}

static void hold(long sockets, long pipes)
{
	struct rlimit limit;
	char line[16];

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	do {
		keep_sockets(sockets);
		close_pipes(pipes);
	} while (puts("done") != EOF && !fflush(stdout) && fgets(line, sizeof(line), stdin));
}

static KEEP_FRAME void bequeath(long sockets)
{
	keep_sockets(sockets);
	if (!fork())
		getchar();
}

static void send_to_self(int fd)
{
	char bytes[256] = "";

	if (send(fd, bytes, sizeof(bytes), 0) < 0 || recv(fd, bytes, sizeof(bytes), 0) < 0)
		err(1, "cannot send to ourselves");
}

/* The kernel frees the old options by kfree_rcu(). */
static void replace_ip_options(int fd)
{
	const unsigned char no_operations[] = {1, 1, 1, 1};

	if (setsockopt(fd, IPPROTO_IP, IP_OPTIONS, no_operations, sizeof(no_operations)))
		err(1, "IP_OPTIONS");
}

static void churn(long rounds)
{
	struct sockaddr_in self = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(self);
	int datagrams = socket(AF_INET, SOCK_DGRAM, 0), stream = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(datagrams, &self, size) || getsockname(datagrams, &self, &size) ||
	    connect(datagrams, &self, size))
		err(1, "cannot set up a loopback socket");
	self.sin_port = 0;
	if (bind(stream, &self, size) || getsockname(stream, &self, &size) ||
	    connect(stream, &self, size) ||
	    setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)))
		err(1, "cannot connect a stream to itself");
	for (long i = 0; i < rounds; i++) {
		replace_ip_options(datagrams);
		send_to_self(datagrams);
		send_to_self(stream);
	}
}

int main(int argc, char **argv)
{
	if (argc == 4 && equals(argv[1], "hold"))
		hold(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
	else if (argc == 3 && equals(argv[1], "bequeath"))
		bequeath(strtol(argv[2], NULL, 10));
	else if (argc == 3 && equals(argv[1], "churn"))
		churn(strtol(argv[2], NULL, 10));
	else
		errx(2,
		     "usage: kernel_memory hold SOCKETS PIPES | bequeath SOCKETS | churn ROUNDS");
	return 0;
}
