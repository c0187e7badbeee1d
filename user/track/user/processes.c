#include "track/user/processes.h"

#include "track/user/process.h"
#include "track/user/procfs.h"
#include "util/basics.h"

#include <search.h>

struct processes {
	const struct warnings *warnings;
	struct process_surroundings surroundings;
	LIST_HEAD(, process) all;
	void *by_pid; /* a tsearch() tree */
	uint64_t resync_ns;
	bool follows_all, warned_of_denial;
};

static int by_pid(const void *left, const void *right)
{
	return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static struct process *find(const struct processes *processes, pid_t pid)
{
	struct process **found = tfind(&pid, &processes->by_pid, by_pid);

	return found ? *found : NULL;
}

static struct process *find_or_add(struct processes *processes, pid_t pid)
{
	struct process *process = find(processes, pid);

	if (process || !(process = calloc(1, sizeof(*process))))
		return process;
	process->pid = pid;
	process->surroundings = &processes->surroundings;
	if (!tsearch(process, &processes->by_pid, by_pid)) {
		free(process);
		return NULL;
	}
	LIST_INSERT_HEAD(&processes->all, process, link);
	return process;
}

static void destroy(struct processes *processes, struct process *process)
{
	tdelete(process, &processes->by_pid, by_pid);
	LIST_REMOVE(process, link);
	process_clear(process);
	free(process);
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	while (!LIST_EMPTY(&processes->all))
		destroy(processes, LIST_FIRST(&processes->all));
	backings_free(processes->surroundings.backings);
	free(processes);
}

static bool read_process(struct processes *processes, pid_t pid, bool is_at_start)
{
	struct process *process = find_or_add(processes, pid);

	return process && process_read(process, is_at_start);
}

static bool read_all_processes(struct processes *processes, bool is_at_start)
{
	pid_list pids = {0};
	bool ok = !processes->surroundings.has_procfs || procfs_list_processes(&pids);

	processes->follows_all = true;
	VEC_FOR_EACH(pid, &pids)
		ok = ok && read_process(processes, *pid, is_at_start);
	VEC_FREE(&pids);
	return ok;
}

static bool read_process_of(struct processes *processes, pid_t tid)
{
	struct process_identity identity;
	bool is_known = processes->surroundings.has_procfs && procfs_read_identity(tid, &identity);

	return read_process(processes, is_known ? identity.pid : tid, true);
}

struct processes *processes_new(const pid_t *pids, size_t pid_count,
				const struct warnings *warnings)
{
	struct processes *processes = calloc(1, sizeof(*processes));

	if (!processes)
		return NULL;
	processes->warnings = warnings;
	processes->surroundings.backings = backings_new(warnings);
	processes->surroundings.has_procfs = procfs_is_ours();
	if (!processes->surroundings.has_procfs)
		warnings_add(warnings, "/proc is not that of our PID namespace, so processes that "
				       "are already running get no user names; mount a new /proc");

	bool ok = processes->surroundings.backings &&
		  (pid_count || read_all_processes(processes, true));

	for (size_t i = 0; ok && i < pid_count; i++)
		ok = read_process_of(processes, pids[i]);
	if (ok)
		return processes;
	processes_free(processes);
	return NULL;
}

/* Whether a report is about a process that we follow, and newer than what /proc said of it. */
static bool is_news(const struct processes *processes, pid_t pid, uint64_t time_ns)
{
	const struct process *process = find(processes, pid);

	if (pid <= 0 || time_ns < processes->resync_ns)
		return false;
	return process ? time_ns >= process->read_from_ns : processes->follows_all;
}

bool processes_map(struct processes *processes, pid_t pid, pid_t tid,
		   const struct reported_mapping *mapping, uint64_t time_ns)
{
	if (!is_news(processes, pid, time_ns))
		return true;

	struct process *process = find_or_add(processes, pid);

	return process && process_map(process, tid, mapping, time_ns);
}

bool processes_fork(struct processes *processes, pid_t parent_pid, pid_t pid, uint64_t time_ns)
{
	const struct process *parent = find(processes, parent_pid);

	if (pid <= 0 || time_ns < processes->resync_ns ||
	    (!parent && !is_news(processes, pid, time_ns)))
		return true;

	struct process *child = find_or_add(processes, pid);

	if (!child || time_ns < child->read_from_ns)
		return child;
	process_start_anew(child, time_ns);
	child->parent = parent ? parent_pid : 0;
	child->may_be_gone = false;
	if (!parent || time_ns < parent->read_until_ns)
		return read_process(processes, pid, false);
	return process_inherit(child, parent, time_ns);
}

bool processes_exec(struct processes *processes, pid_t pid, uint64_t time_ns)
{
	if (!is_news(processes, pid, time_ns))
		return true;

	struct process *process = find_or_add(processes, pid);

	if (!process)
		return false;
	process_start_anew(process, time_ns);
	return address_space_exec(&process->space, time_ns);
}

/* Its mappings stay: other threads may live on, and it is itself sampled for a while yet. */
void processes_leader_exit(struct processes *processes, pid_t pid)
{
	struct process *process = find(processes, pid);

	if (process)
		process->may_be_gone = true;
}

bool processes_resync(struct processes *processes, uint64_t time_ns)
{
	struct process *process;

	LIST_FOREACH(process, &processes->all, link) {
		process_start_anew(process, MAX(time_ns, process->read_from_ns));
		process->may_be_gone = true;
	}
	processes->resync_ns = clock_ns(CLOCK_MONOTONIC);
	/* All of them, since we no longer know who descends from whom. */
	return read_all_processes(processes, false);
}

void processes_forget_before(struct processes *processes, uint64_t time_ns)
{
	for (struct process *process = LIST_FIRST(&processes->all), *next; process;
	     process = next) {
		next = LIST_NEXT(process, link);
		if (process_was_gone_by(process, time_ns))
			destroy(processes, process);
		else
			process_forget_before(process, time_ns);
	}
	backings_sweep(processes->surroundings.backings);
}

const struct address_space *processes_find(struct processes *processes, pid_t pid)
{
	const struct process *process = find(processes, pid);

	if (process && process->was_denied && !processes->warned_of_denial) {
		warnings_add(
			processes->warnings,
			"may not read /proc/%d/maps, so that process, and any like it, has no "
			"user names; this takes CAP_SYS_PTRACE, and no security module against it",
			pid);
		processes->warned_of_denial = true;
	}
	return process ? &process->space : NULL;
}
