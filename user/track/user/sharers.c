#include "track/user/sharers.h"

#include "track/user/procfs.h"
#include "util/basics.h"

#include <linux/kcmp.h>
#include <search.h>
#include <sys/syscall.h>

enum kcmp_order {
	KCMP_SAME,
	KCMP_LESS,
	KCMP_GREATER,
};

static long compare_memory(pid_t a, pid_t b)
{
	return syscall(SYS_kcmp, a, b, KCMP_VM, 0, 0);
}

/* Threads that have ended have no memory, which the kernel also calls the same. */
bool threads_share_memory(pid_t a, pid_t b)
{
	AUTO_CLOSE int program = compare_memory(a, b) == KCMP_SAME ? procfs_locate(a, "exe") : -1;

	return program >= 0;
}

static int by_memory(const void *left, const void *right)
{
	const struct process *a = left, *b = right;
	long order = compare_memory(a->read_tid, b->read_tid);

	if (order == KCMP_LESS || order == KCMP_GREATER)
		return order == KCMP_LESS ? -1 : 1;
	return order == KCMP_SAME ? 0 : COMPARE(a->pid, b->pid);
}

static void keep(void *process)
{
	(void)process;
}

void sharers_clear(struct sharers *sharers)
{
	tdestroy(TAKE(sharers->by_memory), keep);
}

bool sharers_add(struct sharers *sharers, struct process *process)
{
	if (!process->read_tid)
		return true;

	struct process **first = tsearch(process, &sharers->by_memory, by_memory);

	if (first && *first != process &&
	    threads_share_memory(process->read_tid, (*first)->read_tid))
		process_share(process, *first);
	return first;
}

bool sharers_include(const struct sharers *sharers, pid_t pid)
{
	return tfind(&(struct process){.pid = pid, .read_tid = pid}, &sharers->by_memory,
		     by_memory);
}
