/* getppid COUNT [NAME]: makes exactly that many calls, under that thread name. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2 || (argc > 2 && prctl(PR_SET_NAME, argv[2])))
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		syscall(SYS_getppid);
	return 0;
}
