#include "collect/perf_open.h"

#include <sys/syscall.h>
#include <unistd.h>

int perf_open_on_cpu(struct perf_event_attr *attr, int cpu)
{
	attr->size = sizeof(*attr);
	return (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
