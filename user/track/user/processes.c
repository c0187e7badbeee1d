#include "track/user/processes.h"

#include "track/user/generated_names.h"
#include "track/user/process.h"
#include "track/user/procfs.h"
#include "track/user/sharers.h"
#include "util/basics.h"

/* PIDs are handed out in sequence, so they need no hashing. */
#define PID_BUCKETS 8192

/* Far more than can come between a fork's report and the report that it shares memory. */
#define RECENT_FORKS 1024

struct recent_fork {
	pid_t parent_tid, child;
	uint64_t time_ns;
};

struct processes {
	const struct warnings *warnings;
	struct process_surroundings surroundings;
	LIST_HEAD(, process) all;
	LIST_HEAD(, process) by_pid[PID_BUCKETS];
	uint64_t resync_ns;
	struct recent_fork recent_forks[RECENT_FORKS];
	uint64_t forks;
	bool follows_all, warned_of_denial, warned_of_hang;
};

static struct process *find(const struct processes *processes, pid_t pid)
{
	struct process *process;

	LIST_FOREACH(process, &processes->by_pid[(size_t)pid % PID_BUCKETS], bucket_link)
		if (process->pid == pid)
			return process;
	return NULL;
}

static struct process *find_or_add(struct processes *processes, pid_t pid)
{
	struct process *process = find(processes, pid);

	if (process || !(process = process_new(pid, &processes->surroundings)))
		return process;
	LIST_INSERT_HEAD(&processes->by_pid[(size_t)pid % PID_BUCKETS], process, bucket_link);
	LIST_INSERT_HEAD(&processes->all, process, link);
	return process;
}

static void destroy(struct process *process)
{
	LIST_REMOVE(process, bucket_link);
	LIST_REMOVE(process, link);
	process_free(process);
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	while (!LIST_EMPTY(&processes->all))
		destroy(LIST_FIRST(&processes->all));
	backings_free(processes->surroundings.backings);
	free(processes);
}

/* For a worker whose fork we did not see. A parent that is not followed is read just for this. */
static void inherit_names(struct processes *processes, struct process *child)
{
	uint64_t forked_ns;
	pid_t pid = process_forked_from(child, &forked_ns);
	struct process *followed = pid ? find(processes, pid) : NULL;
	struct process *other =
		pid && !followed ? process_new(pid, &processes->surroundings) : NULL;
	const struct process *parent = other && process_read(other, true) ? other : followed;

	if (parent && parent->generated)
		generated_names_inherit(child->generated, parent->generated, forked_ns, false);
	if (other)
		process_free(other);
}

static bool read_process(struct processes *processes, pid_t pid, bool is_at_start,
			 struct sharers *sharers)
{
	struct process *process = find_or_add(processes, pid);

	if (!process || !process_read(process, is_at_start))
		return false;
	inherit_names(processes, process);
	return sharers_add(sharers, process);
}

static pid_t process_of_thread(const struct processes *processes, pid_t tid)
{
	struct process_identity identity;
	bool is_known = processes->surroundings.has_procfs && procfs_read_identity(tid, &identity);

	return is_known ? identity.pid : tid;
}

/* Reads the processes of these threads and any that share their memory, or all that we follow. */
static bool read_running(struct processes *processes, const pid_t *tids, size_t tid_count,
			 bool is_at_start)
{
	struct sharers sharers = {0};
	pid_list all = {0};
	bool ok = !processes->surroundings.has_procfs || procfs_list_processes(&all);

	for (size_t i = 0; ok && i < tid_count; i++) {
		pid_t pid = process_of_thread(processes, tids[i]);

		ok = find(processes, pid) || read_process(processes, pid, is_at_start, &sharers);
	}
	VEC_FOR_EACH(pid, &all)
		if (processes->follows_all ||
		    (!find(processes, *pid) && sharers_include(&sharers, *pid)))
			ok = ok && read_process(processes, *pid, is_at_start, &sharers);
	sharers_clear(&sharers);
	VEC_FREE(&all);
	return ok;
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

	processes->follows_all = !pid_count;
	if (processes->surroundings.backings && read_running(processes, pids, pid_count, true))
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

typedef bool mapping_change_fn(struct process *process, pid_t tid,
			       const struct reported_mapping *mapping, uint64_t time_ns);

/* The kernel reports a change once, for the process that made it. */
static bool change_sharers(struct processes *processes, mapping_change_fn *change, pid_t pid,
			   pid_t tid, const struct reported_mapping *mapping, uint64_t time_ns)
{
	struct process *maker = find(processes, pid), *process;

	if (time_ns < processes->resync_ns || (!maker && !is_news(processes, pid, time_ns)))
		return true;
	process = maker = maker ? maker : find_or_add(processes, pid);
	if (!maker)
		return false;
	do {
		if (time_ns >= process->read_from_ns &&
		    (!process->gone_ns || time_ns < process->gone_ns) &&
		    !change(process, process == maker ? tid : process->pid, mapping, time_ns))
			return false;
		process = process->next_sharer;
	} while (process != maker);
	return true;
}

bool processes_map(struct processes *processes, pid_t pid, pid_t tid,
		   const struct reported_mapping *mapping, uint64_t time_ns)
{
	return change_sharers(processes, process_map, pid, tid, mapping, time_ns);
}

bool processes_remap(struct processes *processes, pid_t pid, pid_t tid,
		     const struct reported_mapping *mapping, uint64_t time_ns)
{
	return change_sharers(processes, process_remap, pid, tid, mapping, time_ns);
}

bool processes_fork(struct processes *processes, pid_t parent_pid, pid_t parent_tid, pid_t pid,
		    uint64_t time_ns)
{
	struct process *parent = find(processes, parent_pid);

	if (pid <= 0 || time_ns < processes->resync_ns ||
	    (!parent && !is_news(processes, pid, time_ns)))
		return true;

	struct process *child = find_or_add(processes, pid);

	processes->recent_forks[processes->forks++ % RECENT_FORKS] =
		(struct recent_fork){parent_tid, pid, time_ns};
	if (!child || time_ns < child->read_from_ns)
		return child;
	process_start_anew(child, time_ns);
	child->parent = parent ? parent_pid : 0;
	child->may_be_gone = false;
	if (!parent || time_ns < parent->read_until_ns)
		return process_read(child, false);
	return process_inherit(child, parent, time_ns);
}

static const struct recent_fork *latest_fork_by(const struct processes *processes, pid_t tid)
{
	for (uint64_t age = 1; age <= MIN(processes->forks, RECENT_FORKS); age++) {
		const struct recent_fork *fork =
			&processes->recent_forks[(processes->forks - age) % RECENT_FORKS];

		if (fork->parent_tid == tid)
			return fork;
	}
	return NULL;
}

bool processes_share(struct processes *processes, pid_t parent_pid, pid_t parent_tid,
		     uint64_t time_ns)
{
	struct process *parent = find(processes, parent_pid);
	const struct recent_fork *fork = parent ? latest_fork_by(processes, parent_tid) : NULL;
	struct process *child = fork ? find(processes, fork->child) : NULL;

	if (!child || child == parent || fork->time_ns < processes->resync_ns)
		return true;
	/* It was read from /proc since, perhaps after an exec whose report we will now skip. */
	if (fork->time_ns < child->read_from_ns) {
		if (child->next_sharer == child && threads_share_memory(child->pid, parent->pid))
			process_share(child, parent);
		return true;
	}
	process_share(child, parent);
	/* Again, for what the parent's other threads have mapped since the fork was reported. */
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

	LIST_FOREACH(process, &processes->all, link)
		if (!process_lose_track(process, MAX(time_ns, process->read_from_ns)))
			return false;
	processes->resync_ns = clock_ns(CLOCK_MONOTONIC);
	/* All of them, since we no longer know who descends from whom. */
	processes->follows_all = true;
	return read_running(processes, NULL, 0, false);
}

void processes_forget_before(struct processes *processes, uint64_t time_ns, const held_stacks *held)
{
	VEC_FOR_EACH(stack, held) {
		struct process *process =
			stack->is_user ? find(processes, (pid_t)stack->pid) : NULL;

		if (process && !VEC_PUSH(&process->space.held_times, stack->taken_ns))
			return;
	}
	for (struct process *process = LIST_FIRST(&processes->all), *next; process;
	     process = next) {
		next = LIST_NEXT(process, link);
		if (!process_forget_before(process, time_ns))
			destroy(process);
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
	if (process && process->was_hung && !processes->warned_of_hang) {
		warnings_add(
			processes->warnings,
			"process %d hangs with its mmap_lock held, so it, and any like it, has no "
			"user names; its kernel frames show what it waits for",
			pid);
		processes->warned_of_hang = true;
	}
	return process ? &process->space : NULL;
}
