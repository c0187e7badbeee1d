#include "track/user/user_code.h"

#include "resolve/process/stack_walk.h"
#include "shared/mapping_note.h"
#include "track/user/frames.h"
#include "track/user/go_stacks.h"
#include "track/user/mapping_watch.h"
#include "track/user/processes.h"
#include "track/user/runtimes.h"
#include "util/basics.h"

#include <sys/sysmacros.h>

/* Of a device number inside the kernel. */
#define KERNEL_MINOR_BITS 20

struct user_code {
	const struct warnings *warnings;
	struct code_generations *generations;
	struct mapping_watch *watch;
	struct processes *processes;
	struct frame_namer namer;
	struct runtime_tally runtimes;
	uint64_t updated_ns; /* all earlier records have been applied */
	bool has_failed;
	struct error failure;
	uint64_t lost_since_ns; /* 0 unless records were lost during this update */
	bool warned_of_loss, warned_of_skips;
};

/*
 * With inodes, not build IDs: asking for those makes the kernel mislabel the same record for every
 * other perf user, whose tools then read an inode as a build ID.
 */
struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, file_offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

DEFINE_AUTO(struct user_code *, user_code_close)

struct user_code *user_code_open(const struct code_watch_setup *setup, struct error *err)
{
	AUTO(user_code_close) struct user_code *code = allocate_zeroed(sizeof(*code), err);

	if (!code)
		return NULL;
	code->warnings = setup->warnings;
	code->generations = setup->generations;
	code->watch = mapping_watch_open(setup, err);
	return code->watch ? TAKE(code) : NULL;
}

/* The watch is open before /proc is read, so that no change falls between the two. */
bool user_code_start(struct user_code *code, const pid_t *pids, size_t pid_count, struct error *err)
{
	code->processes = processes_new(pids, pid_count, code->warnings);
	return code->processes ? user_code_update(code, err) : error_no_memory(err);
}

void user_code_close(struct user_code *code)
{
	if (!code)
		return;
	frame_namer_use_profile(&code->namer, NULL);
	processes_free(code->processes);
	mapping_watch_close(code->watch);
	free(code);
}

int user_code_fd(const struct user_code *code)
{
	return mapping_watch_fd(code->watch);
}

static bool apply_mmap(struct processes *processes, const struct mmap2_record *record,
		       uint64_t time)
{
	struct reported_mapping mapping = {
		.start = record->address,
		.end = record->address + record->length,
		.file_offset = record->file_offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.path = record->path,
	};

	return processes_map(processes, (pid_t)record->pid, (pid_t)record->tid, &mapping, time);
}

static bool apply_task(struct processes *processes, const struct task_record *record, uint64_t time)
{
	if (record->pid != record->tid)
		return true;
	if (record->header.type == PERF_RECORD_FORK)
		return processes_fork(processes, (pid_t)record->parent_pid,
				      (pid_t)record->parent_tid, (pid_t)record->pid, time);
	processes_leader_exit(processes, (pid_t)record->pid);
	return true;
}

static bool apply_note(struct processes *processes, const struct bpf_output_record *record)
{
	struct mapping_note note = {0};
	pid_t pid = (pid_t)record->pid, tid = (pid_t)record->tid;

	memcpy(&note, record->data, MIN(record->size, sizeof(note)));
	if (note.kind == NOTE_SHARED_MEMORY)
		return processes_share(processes, pid, tid, record->time);

	bool is_file = note.kind == NOTE_REMAPPED_FILE;
	struct reported_mapping mapping = {
		.start = note.start,
		.end = note.end,
		.file_offset = note.page_offset * (uint64_t)getpagesize(),
		.device = makedev(note.device >> KERNEL_MINOR_BITS,
				  note.device & ((1U << KERNEL_MINOR_BITS) - 1)),
		.inode = note.inode,
		.path = is_file ? NULL : note.name,
	};

	return processes_remap(processes, pid, tid, &mapping, record->time);
}

static bool apply_record(struct user_code *code, const struct perf_event_header *record,
			 uint64_t time)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return apply_mmap(code->processes, (const void *)record, time);
	case PERF_RECORD_SAMPLE:
		return apply_note(code->processes, (const void *)record);
	case PERF_RECORD_COMM:
		return !(record->misc & PERF_RECORD_MISC_COMM_EXEC) ||
		       processes_exec(code->processes,
				      (pid_t)((const struct comm_record *)record)->pid, time);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return apply_task(code->processes, (const void *)record, time);
	case PERF_RECORD_LOST:
		/* The kernel's own, longer one comes later, about the same loss. */
		if (record->size == sizeof(*record))
			code->lost_since_ns = time;
		return true;
	default:
		return true;
	}
}

static bool handle_record(void *context, const struct perf_event_header *record, uint64_t time,
			  struct error *err)
{
	struct user_code *code = context;

	return code->lost_since_ns || apply_record(code, record, time) || error_no_memory(err);
}

static void raise_all_generations(struct user_code *code)
{
	for (size_t i = 0; i < PROCESS_GENERATIONS; i++)
		__atomic_fetch_add(&code->generations->process[i], 1, __ATOMIC_RELAXED);
}

/* Hits from while /proc is read cannot be named, and must not join earlier or later ones. */
static bool resync(struct user_code *code, uint64_t since_ns, struct error *err)
{
	raise_all_generations(code);
	if (!processes_resync(code->processes, since_ns))
		return error_no_memory(err);
	raise_all_generations(code);
	return true;
}

static bool recover_from_loss(struct user_code *code, struct error *err)
{
	uint64_t since_ns = code->lost_since_ns;

	if (!code->warned_of_loss)
		warnings_add(code->warnings,
			     "fell behind the kernel's reports of new processes and mappings, so "
			     "some user frames are unknown; try a higher priority (nice -n -10)");
	code->warned_of_loss = true;
	code->lost_since_ns = 0;
	return resync(code, since_ns, err);
}

static void catch_up(struct user_code *code)
{
	code->updated_ns = clock_ns(CLOCK_MONOTONIC);
	code->has_failed = code->has_failed ||
			   !mapping_watch_read(code->watch, handle_record, code, &code->failure) ||
			   (code->lost_since_ns && !recover_from_loss(code, &code->failure));
}

bool user_code_update(struct user_code *code, struct error *err)
{
	catch_up(code);
	if (code->has_failed)
		*err = code->failure;
	return !code->has_failed;
}

void user_code_review(struct user_code *code)
{
	code->runtimes.awaited_frames += late_names_apply(&code->namer.late, code->namer.profile);
	if (code->warned_of_skips || !mapping_watch_was_skipped(code->watch))
		return;
	warnings_add(
		code->warnings,
		"this kernel skipped our watch on mappings while a thread was preempted in it; "
		"if a process moved its code with mremap() just then, or began to share "
		"memory, its user frames may be misnamed");
	code->warned_of_skips = true;
}

bool user_code_add_cpu(struct user_code *code, int cpu, uint64_t online_ns, struct error *err)
{
	if (!mapping_watch_add_cpu(code->watch, cpu, err))
		return false;
	/* What processes have done on it so far went unreported. */
	return !code->processes || (user_code_update(code, err) && resync(code, online_ns, err));
}

void user_code_use_profile(struct user_code *code, struct profile *profile)
{
	frame_namer_use_profile(&code->namer, profile);
}

void user_code_forget_before(struct user_code *code, uint64_t time_ns, const held_stacks *held)
{
	processes_forget_before(code->processes, time_ns - MIN(time_ns, EXEC_MAX_NS), held);
}

size_t user_code_name(struct user_code *code, pid_t pid, const struct raw_stack *stack,
		      location_id *locations, bool *cut_short)
{
	return frame_namer_name(&code->namer, processes_find(code->processes, pid), stack,
				locations, cut_short);
}

/* By its innermost generated frame, since such code spends much of its time in its runtime. */
static bool is_anonymous(const struct profile *profile, const location_id *locations, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		const struct profile_location *location = profile_location(profile, locations[i]);

		if (location->kind == CODE_JIT)
			return !(location->flags & LOCATION_NAMED);
	}
	return false;
}

void user_code_tally(struct user_code *code, pid_t pid, const struct raw_stack *stack,
		     const location_id *locations, size_t depth, uint64_t hits)
{
	bool lacks_name = is_anonymous(code->namer.profile, locations, depth);

	late_names_count(&code->namer.late, locations, depth, hits);
	runtime_tally_add(&code->runtimes, pid, hits,
			  lacks_name ? processes_find(code->processes, pid) : NULL, stack->last_ns);
}

void user_code_advise(const struct user_code *code, uint64_t fewest, const struct warnings *notes)
{
	runtime_tally_advise(&code->runtimes, fewest, notes);
}

size_t user_code_settle_go(struct user_code *code, pid_t pid, const struct raw_stack *stack,
			   uint64_t *addresses)
{
	return go_stack_settle(processes_find(code->processes, pid), stack, addresses);
}

struct moment {
	const struct address_space *space;
	uint64_t time_ns;
};

static bool find_code(void *context, uint64_t address, struct binary **binary,
		      uint64_t *file_offset)
{
	const struct moment *moment = context;
	struct time_span span = {moment->time_ns, moment->time_ns};
	struct user_mapping mapping;

	if (!moment->space ||
	    address_space_find(moment->space, address, span, &mapping) != MAPPING_FOUND)
		return false;
	*binary = backing_use(mapping.backing);
	*file_offset = mapping_file_offset(&mapping, address);
	return true;
}

size_t user_code_unwind(struct user_code *code, const struct user_stack_copy *copy,
			uint64_t *addresses, size_t limit, bool *truncated)
{
	/* Snapshots keep arriving while a batch is read. The next update reports a failure. */
	if (copy->time_ns >= code->updated_ns)
		catch_up(code);

	struct unwind_input input = {
		.machine = arch_native(),
		.registers = copy->registers,
		.stack = copy->stack,
		.stack_size = copy->stack_size,
		.chain = copy->chain,
		.chain_depth = copy->chain_depth,
		.chain_goes_on = copy->chain_goes_on,
		.find = find_code,
		.context =
			&(struct moment){processes_find(code->processes, copy->pid), copy->time_ns},
	};

	*truncated = false;
	return input.machine ? unwind_stack(&input, addresses, limit, truncated) : 0;
}

void user_code_keep_files(struct user_code *code)
{
	code->namer.keeps_backings = true;
}

bool user_code_list_binaries(const struct user_code *code, mapped_binaries *binaries)
{
	VEC_FOR_EACH(backing, &code->namer.backing_of_mapping)
		if (!VEC_PUSH(binaries, *backing ? (*backing)->binary : NULL))
			return false;
	return true;
}
