/* read_urandom SECONDS: spends that much CPU time reading /dev/urandom. */
#include "util/basics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char buffer[256 * KIB];
	int fd = open("/dev/urandom", O_RDONLY);

	if (argc != 2 || fd < 0)
		return 2;

	uint64_t wanted_ns = (uint64_t)(strtod(argv[1], NULL) * (double)NS_PER_SECOND);
	/* The clock has run since the fork, through whatever was executed before this. */
	uint64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	/* Newer C libraries make read() go through frames that have no symbol or frame pointer. */
	while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns < wanted_ns)
		if (syscall(SYS_read, fd, buffer, sizeof(buffer)) < 0)
			return 1;
	return 0;
}
