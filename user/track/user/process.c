#include "track/user/process.h"

#include "track/user/generated_names.h"
#include "track/user/procfs.h"
#include "util/basics.h"

#include <signal.h>

/*
 * munmap() is not reported, so /proc is asked what is left: after this many new mappings, and at
 * doubling intervals after a new file, which we would otherwise hold open.
 */
#define MAPPINGS_BETWEEN_PRUNES 64
#define FIRST_PRUNE_NS NS_PER_SECOND

struct process *process_new(pid_t pid, const struct process_surroundings *surroundings)
{
	struct process *process = calloc(1, sizeof(*process));

	if (process) {
		process->pid = pid;
		process->surroundings = surroundings;
		process->next_sharer = process->previous_sharer = process;
	}
	return process;
}

static void stop_sharing(struct process *process)
{
	process->previous_sharer->next_sharer = process->next_sharer;
	process->next_sharer->previous_sharer = process->previous_sharer;
	process->next_sharer = process->previous_sharer = process;
}

void process_share(struct process *process, struct process *other)
{
	stop_sharing(process);
	process->previous_sharer = other;
	process->next_sharer = other->next_sharer;
	other->next_sharer = process->next_sharer->previous_sharer = process;
}

void process_free(struct process *process)
{
	stop_sharing(process);
	address_space_clear(&process->space);
	backing_release(process->generated);
	free(process);
}

static struct jit_symbols *jit_of(const struct process *process)
{
	return process->generated ? process->generated->jit : NULL;
}

static void end_program(struct process *process, uint64_t time_ns)
{
	uint64_t unix_ns = unix_time_of(time_ns);

	/* A program that we came too late to look into may have written a perf map all the same. */
	process->origin = jit_of(process) ? jit_symbols_end(jit_of(process), unix_ns)
					  : (struct jit_origin){unix_ns, process->generated};
	backing_release(TAKE(process->generated));
}

void process_start_anew(struct process *process, uint64_t time_ns)
{
	address_space_unmap_all(&process->space, time_ns);
	end_program(process, time_ns);
	stop_sharing(process);
	process->was_denied = false;
	process->gone_ns = 0;
}

/* Any number of execs may have been missed since `time_ns`, unless /proc shows that none was. */
static void doubt_program(struct process *process, uint64_t time_ns)
{
	if (jit_of(process) && jit_symbols_outlasted(jit_of(process), time_ns))
		return;
	end_program(process, time_ns);
	process->origin = (struct jit_origin){clock_ns(CLOCK_REALTIME), .is_contested = true};
}

bool process_lose_track(struct process *process, uint64_t time_ns)
{
	doubt_program(process, time_ns);
	stop_sharing(process);
	process->may_be_gone = true;
	return address_space_lose_track(&process->space, time_ns);
}

static struct mapper mapper_at(const struct process *process, pid_t tid, uint64_t time_ns)
{
	return (struct mapper){
		.tid = process->surroundings->has_procfs ? tid : 0,
		.parent = process->surroundings->has_procfs ? process->parent : 0,
		.unix_ns = unix_time_of(time_ns),
	};
}

static struct backing *generated_backing(struct process *process, const struct mapper *mapper)
{
	if (!process->generated)
		process->generated = backings_generated(process->surroundings->backings, mapper,
							&process->origin);
	return backing_hold(process->generated);
}

/* A forked child also has its parent's mapped, as /proc shows. */
static bool is_own_dump(const struct reported_mapping *mapping, const struct mapper *mapper)
{
	pid_t writer = dump_file_writer(mapping->path);
	struct process_identity identity;

	return writer && (mapper->unix_ns || (procfs_read_identity(mapper->tid, &identity) &&
					      identity.own_pid == writer));
}

static struct backing *backing_of(struct process *process, const struct reported_mapping *mapping,
				  const struct mapper *mapper)
{
	if (mapping_is_generated(mapping))
		return generated_backing(process, mapper);
	if (is_own_dump(mapping, mapper)) {
		struct backing *generated = generated_backing(process, mapper);

		if (generated)
			backing_add_dump(generated, mapping, mapper);
		return generated;
	}

	struct backing *file = backings_file(process->surroundings->backings, mapping, mapper);

	/* Some JIT compilers map a memfd twice: to write, and to run. */
	if (!file || file->binary || !starts_with(mapping->path, "/memfd:"))
		return file;
	backing_release(file);
	return generated_backing(process, mapper);
}

static bool add_mapping(struct process *process, const struct reported_mapping *reported,
			const struct mapper *mapper, uint64_t time_ns)
{
	struct user_mapping mapping = {reported->start,	      reported->end,
				       reported->file_offset, backing_of(process, reported, mapper),
				       reported->device,      reported->inode};
	bool added = mapping.backing && address_space_map(&process->space, &mapping, time_ns);

	backing_release(mapping.backing);
	return added;
}

struct reading {
	struct process *process;
	bool is_at_start;
};

/* A line says nothing of the time before it was read, in which there may have been an exec. */
static bool add_read_mapping(void *context, pid_t tid, const struct reported_mapping *mapping)
{
	const struct reading *reading = context;

	reading->process->read_tid = tid;
	return add_mapping(reading->process, mapping, &(struct mapper){.tid = tid},
			   reading->is_at_start ? 0 : clock_ns(CLOCK_MONOTONIC));
}

bool process_read(struct process *process, bool is_at_start)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct reading reading = {process, is_at_start};

	/* Its exit may have been reported already. */
	process->may_be_gone = true;
	process->gone_ns = 0;
	process->read_tid = 0;
	if (!process->surroundings->has_procfs)
		return true;
	if (!is_at_start && !process_lose_track(process, now))
		return false;

	enum maps_result result = procfs_read_maps(process->pid, add_read_mapping, &reading);

	if (result == MAPS_READ) {
		process->read_from_ns = now;
		process->read_until_ns = clock_ns(CLOCK_MONOTONIC);
	}
	process->was_denied = result == MAPS_DENIED;
	process->was_hung = result == MAPS_HUNG;
	return result != MAPS_STOPPED;
}

bool process_map(struct process *process, pid_t tid, const struct reported_mapping *mapping,
		 uint64_t time_ns)
{
	struct mapper mapper = mapper_at(process, tid, time_ns);

	process->mapped_since_prune++;
	if (mapping->inode)
		process->newest_file_ns = time_ns;
	return add_mapping(process, mapping, &mapper, time_ns);
}

/* NULL unless exactly one backing has these numbers, which repeat between btrfs snapshots. */
static struct backing *backing_with_inode(const mapping_list *mappings,
					  const struct reported_mapping *wanted)
{
	struct backing *found = NULL;

	VEC_FOR_EACH(mapping, mappings) {
		if (mapping->inode != wanted->inode || mapping->device != wanted->device)
			continue;
		if (found && found != mapping->backing)
			return NULL;
		found = mapping->backing;
	}
	return found;
}

bool process_remap(struct process *process, pid_t tid, const struct reported_mapping *mapping,
		   uint64_t time_ns)
{
	if (mapping->path)
		return process_map(process, tid, mapping, time_ns);

	mapping_list before = {0};
	bool ok = address_space_list(&process->space, time_ns, &before);
	struct user_mapping moved = {mapping->start,	   mapping->end,
				     mapping->file_offset, backing_with_inode(&before, mapping),
				     mapping->device,	   mapping->inode};

	VEC_FREE(&before);
	process->mapped_since_prune++;
	return ok && address_space_map(&process->space, &moved, time_ns);
}

bool process_inherit(struct process *child, struct process *parent, uint64_t time_ns)
{
	if (parent->generated && !child->generated) {
		struct mapper mapper = mapper_at(child, child->pid, time_ns);

		backing_release(generated_backing(child, &mapper));
		if (child->generated)
			generated_names_inherit(child->generated, parent->generated, time_ns, true);
	}
	return address_space_inherit(&child->space, &parent->space, child->generated, time_ns);
}

pid_t process_forked_from(const struct process *process, uint64_t *forked_ns)
{
	struct process_identity child, parent;

	if (!process->generated || !procfs_read_identity(process->pid, &child) ||
	    !procfs_read_identity(child.parent, &parent) || parent.layout != child.layout ||
	    parent.start_ticks > child.start_ticks)
		return 0;
	*forked_ns = process_start_unix_ns(&child) - unix_time_of(0);
	return parent.pid;
}

static bool was_gone_by(struct process *process, uint64_t time_ns)
{
	if (process->may_be_gone && !process->gone_ns && kill(process->pid, 0) && errno == ESRCH) {
		process->gone_ns = clock_ns(CLOCK_MONOTONIC);
		address_space_unmap_all(&process->space, process->gone_ns);
	}
	return process->gone_ns && process->gone_ns < time_ns;
}

static bool note_range(void *context, pid_t tid, const struct reported_mapping *mapping)
{
	(void)tid;
	return VEC_PUSH((mapping_list *)context,
			(struct user_mapping){mapping->start, mapping->end});
}

/* Ends the mappings that lie in the gaps between those that are left. */
static void prune(struct process *process)
{
	mapping_list ranges = {0};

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

bool process_forget_before(struct process *process, uint64_t time_ns)
{
	bool is_past = was_gone_by(process, time_ns);

	if (process->gone_ns && LIST_EMPTY(&process->space.heirs) &&
	    !process->space.held_times.count)
		return !is_past;
	if (is_past) {
		stop_sharing(process);
		backing_release(TAKE(process->generated));
	}
	if (process->surroundings->has_procfs && !process->gone_ns && is_due_for_pruning(process))
		prune(process);
	address_space_forget_before(&process->space, time_ns);
	return true;
}
