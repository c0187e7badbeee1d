#include "collect/user/processes.h"

#include "collect/user/procfs.h"
#include "util/basics.h"

#include <search.h>
#include <signal.h>

/*
 * munmap() is not reported, so /proc is asked what is left: after this many new mappings, and at
 * doubling intervals after a new file, which we would otherwise hold open.
 */
#define MAPPINGS_BETWEEN_PRUNES 64
#define FIRST_PRUNE_NS NS_PER_SECOND

struct process {
	pid_t pid, parent;
	struct address_space space;
	struct code_source *generated; /* all of its anonymous code, once it has some */
	uint64_t read_from_ns,
		read_until_ns; /* when /proc was read, which has all reports before */
	size_t mapped_since_prune;
	uint64_t newest_file_ns, pruned_ns;
	bool was_denied, may_be_gone;
	uint64_t gone_ns; /* by then; or 0 */
	LIST_ENTRY(process) link;
};

struct processes {
	const struct warnings *warnings;
	struct code_sources *sources;
	LIST_HEAD(, process) all;
	void *by_pid; /* a tsearch() tree */
	uint64_t resync_ns;
	bool follows_all, has_procfs, warned_of_denial;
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
	address_space_clear(&process->space);
	code_source_release(process->generated);
	free(process);
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	while (!LIST_EMPTY(&processes->all))
		destroy(processes, LIST_FIRST(&processes->all));
	code_sources_free(processes->sources);
	free(processes);
}

static void start_anew(struct process *process, uint64_t time_ns)
{
	address_space_unmap_all(&process->space, time_ns);
	code_source_release(TAKE(process->generated));
	process->was_denied = false;
	process->gone_ns = 0;
}

static struct mapper mapper_at(const struct processes *processes, const struct process *process,
			       pid_t tid, uint64_t time_ns)
{
	return (struct mapper){
		.tid = processes->has_procfs ? tid : 0,
		.parent = processes->has_procfs ? process->parent : 0,
		.unix_ns = time_ns - clock_ns(CLOCK_MONOTONIC) + clock_ns(CLOCK_REALTIME),
	};
}

static struct code_source *generated_source(struct processes *processes, struct process *process,
					    const struct mapper *mapper)
{
	if (!process->generated)
		process->generated = code_sources_generated(processes->sources, mapper);
	return process->generated ? code_source_hold(process->generated) : NULL;
}

static struct code_source *source_of(struct processes *processes, struct process *process,
				     const struct reported_mapping *mapping,
				     const struct mapper *mapper)
{
	if (mapping_is_generated(mapping))
		return generated_source(processes, process, mapper);

	struct code_source *file = code_sources_file(processes->sources, mapping, mapper);

	/* Some JIT compilers map a memfd twice: to write, and to run. */
	if (!file || file->binary || !starts_with(mapping->path, "/memfd:"))
		return file;
	code_source_release(file);
	return generated_source(processes, process, mapper);
}

static bool add_mapping(struct processes *processes, struct process *process,
			const struct reported_mapping *reported, const struct mapper *mapper,
			uint64_t time_ns)
{
	struct user_mapping mapping = {reported->start, reported->end, reported->file_offset,
				       source_of(processes, process, reported, mapper)};
	bool added = mapping.source && address_space_map(&process->space, &mapping, time_ns);

	code_source_release(mapping.source);
	return added;
}

struct reading {
	struct processes *processes;
	struct process *process;
	uint64_t valid_from_ns;
};

static bool add_read_mapping(void *context, pid_t tid, const struct reported_mapping *mapping)
{
	const struct reading *reading = context;

	return add_mapping(reading->processes, reading->process, mapping,
			   &(struct mapper){.tid = tid}, reading->valid_from_ns);
}

/* Before profiling starts, what is read also stands for the past: a sleep may have begun long ago.
 */
static bool read_process(struct processes *processes, pid_t pid, bool is_at_start)
{
	struct process *process = find_or_add(processes, pid);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct reading reading = {processes, process, is_at_start ? 0 : now};

	if (!process)
		return false;
	/* Its exit may have been reported already. */
	process->may_be_gone = true;
	if (!processes->has_procfs)
		return true;
	start_anew(process, reading.valid_from_ns);

	enum maps_result result = procfs_read_maps(pid, add_read_mapping, &reading);

	if (result == MAPS_READ) {
		process->read_from_ns = now;
		process->read_until_ns = clock_ns(CLOCK_MONOTONIC);
	}
	process->was_denied = result == MAPS_DENIED;
	return result != MAPS_STOPPED;
}

static bool read_all_processes(struct processes *processes, bool is_at_start)
{
	pid_list pids = {0};
	bool ok = !processes->has_procfs || procfs_list_processes(&pids);

	processes->follows_all = true;
	VEC_FOR_EACH(pid, &pids)
		ok = ok && read_process(processes, *pid, is_at_start);
	VEC_FREE(&pids);
	return ok;
}

static bool read_process_of(struct processes *processes, pid_t tid)
{
	struct process_identity identity;
	bool is_known = processes->has_procfs && procfs_read_identity(tid, &identity);

	return read_process(processes, is_known ? identity.pid : tid, true);
}

struct processes *processes_new(const pid_t *pids, size_t pid_count,
				const struct warnings *warnings)
{
	struct processes *processes = calloc(1, sizeof(*processes));

	if (!processes)
		return NULL;
	processes->warnings = warnings;
	processes->sources = code_sources_new(warnings);
	processes->has_procfs = procfs_is_ours();
	if (!processes->has_procfs)
		warnings_add(warnings, "/proc is not that of our PID namespace, so processes that "
				       "are already running get no user names; mount a new /proc");

	bool ok = processes->sources && (pid_count || read_all_processes(processes, true));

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

	if (!process)
		return false;

	struct mapper mapper = mapper_at(processes, process, tid, time_ns);

	process->mapped_since_prune++;
	if (mapping->inode)
		process->newest_file_ns = time_ns;
	return add_mapping(processes, process, mapping, &mapper, time_ns);
}

/* The parent's JIT symbols are not the child's: each goes on to compile its own code. */
static bool inherit(struct processes *processes, struct process *child,
		    const struct segment *segment, uint64_t time_ns)
{
	const struct user_mapping *whole = claimed_mapping(segment->claim);
	struct user_mapping part = {segment->start, segment->end,
				    mapping_file_offset(whole, segment->start), whole->source};

	if (!part.source->is_generated)
		return address_space_map(&child->space, &part, time_ns);

	struct mapper mapper = mapper_at(processes, child, child->pid, time_ns);

	return add_mapping(processes, child,
			   &(struct reported_mapping){part.start, part.end, .path = ""}, &mapper,
			   time_ns);
}

bool processes_fork(struct processes *processes, pid_t parent_pid, pid_t pid, uint64_t time_ns)
{
	const struct process *parent = find(processes, parent_pid);

	if (pid <= 0 || time_ns < processes->resync_ns ||
	    (!parent && !is_news(processes, pid, time_ns)))
		return true;

	struct process *child = find_or_add(processes, pid);
	segment_list segments = {0};

	if (!child || time_ns < child->read_from_ns)
		return child;
	start_anew(child, time_ns);
	child->parent = parent ? parent_pid : 0;
	child->may_be_gone = false;
	if (!parent || time_ns < parent->read_until_ns)
		return read_process(processes, pid, false);

	bool ok = segment_map_flatten(&parent->space.map, time_ns, &segments);

	VEC_FOR_EACH(segment, &segments)
		ok = ok && inherit(processes, child, segment, time_ns);
	VEC_FREE(&segments);
	return ok;
}

bool processes_exec(struct processes *processes, pid_t pid, uint64_t time_ns)
{
	if (!is_news(processes, pid, time_ns))
		return true;

	struct process *process = find_or_add(processes, pid);

	if (!process)
		return false;
	start_anew(process, time_ns);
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
		start_anew(process, MAX(time_ns, process->read_from_ns));
		process->may_be_gone = true;
	}
	processes->resync_ns = clock_ns(CLOCK_MONOTONIC);
	/* All of them, since we no longer know who descends from whom. */
	return read_all_processes(processes, false);
}

typedef VEC(struct user_mapping) range_list;

static bool note_range(void *context, pid_t tid, const struct reported_mapping *mapping)
{
	(void)tid;
	return VEC_PUSH((range_list *)context, (struct user_mapping){mapping->start, mapping->end});
}

/* Ends the mappings that lie in the gaps between those that are left. */
static void prune(struct process *process)
{
	range_list ranges = {0};

	process->mapped_since_prune = 0;
	process->pruned_ns = clock_ns(CLOCK_MONOTONIC);
	if (procfs_read_maps(process->pid, note_range, &ranges) == MAPS_READ) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), gap = 0;

		VEC_FOR_EACH(range, &ranges) {
			address_space_unmap_within(&process->space, gap, range->start, now);
			gap = range->end;
		}
		address_space_unmap_within(&process->space, gap, UINT64_MAX, now);
	}
	VEC_FREE(&ranges);
}

static bool is_due_for_pruning(const struct process *process)
{
	uint64_t file_ns = process->newest_file_ns, pruned_ns = MAX(process->pruned_ns, file_ns);

	if (process->mapped_since_prune >=
	    MAX(MAPPINGS_BETWEEN_PRUNES, process->space.map.count / 8))
		return true;
	return file_ns &&
	       clock_ns(CLOCK_MONOTONIC) > pruned_ns + MAX(pruned_ns - file_ns, FIRST_PRUNE_NS);
}

static void tidy(struct processes *processes, struct process *process, uint64_t time_ns)
{
	if (process->may_be_gone && !process->gone_ns && kill(process->pid, 0) && errno == ESRCH)
		process->gone_ns = clock_ns(CLOCK_MONOTONIC);
	if (process->gone_ns && process->gone_ns < time_ns) {
		destroy(processes, process);
		return;
	}
	if (processes->has_procfs && !process->gone_ns && is_due_for_pruning(process))
		prune(process);
	address_space_forget_before(&process->space, time_ns);
}

void processes_forget_before(struct processes *processes, uint64_t time_ns)
{
	for (struct process *process = LIST_FIRST(&processes->all), *next; process;
	     process = next) {
		next = LIST_NEXT(process, link);
		tidy(processes, process, time_ns);
	}
	code_sources_sweep(processes->sources);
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
