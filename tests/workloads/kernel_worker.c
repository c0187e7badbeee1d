/* kernel_worker io_uring|vhost: has the kernel add one thread to this process, and waits a bit. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/vhost.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAIT_US 200000

int main(int argc, char **argv)
{
	struct io_uring_params polled = {.flags = IORING_SETUP_SQPOLL};

	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "vhost") == 0 ? ioctl(open("/dev/vhost-net", O_RDWR), VHOST_SET_OWNER)
					  : syscall(SYS_io_uring_setup, 1, &polled) < 0)
		return 1;
	return usleep(WAIT_US);
}
