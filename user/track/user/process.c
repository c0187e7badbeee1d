#include "track/user/process.h"

#include "track/user/procfs.h"
#include "util/basics.h"

#include <signal.h>

/*
 * munmap() is not reported, so /proc is asked what is left: after this many new mappings, and at
 * doubling intervals after a new file, which we would otherwise hold open.
 */
#define MAPPINGS_BETWEEN_PRUNES 64
#define FIRST_PRUNE_NS NS_PER_SECOND

void process_clear(struct process *process)
{
	address_space_clear(&process->space);
	backing_release(TAKE(process->generated));
}

void process_start_anew(struct process *process, uint64_t time_ns)
{
	address_space_unmap_all(&process->space, time_ns);
	backing_release(TAKE(process->generated));
	process->was_denied = false;
	process->gone_ns = 0;
}

static struct mapper mapper_at(const struct process *process, pid_t tid, uint64_t time_ns)
{
	return (struct mapper){
		.tid = process->surroundings->has_procfs ? tid : 0,
		.parent = process->surroundings->has_procfs ? process->parent : 0,
		.unix_ns = time_ns - clock_ns(CLOCK_MONOTONIC) + clock_ns(CLOCK_REALTIME),
	};
}

static struct backing *generated_backing(struct process *process, const struct mapper *mapper)
{
	if (!process->generated)
		process->generated = backings_generated(process->surroundings->backings, mapper);
	return process->generated ? backing_hold(process->generated) : NULL;
}

static struct backing *backing_of(struct process *process, const struct reported_mapping *mapping,
				  const struct mapper *mapper)
{
	if (mapping_is_generated(mapping))
		return generated_backing(process, mapper);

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
	struct user_mapping mapping = {reported->start, reported->end, reported->file_offset,
				       backing_of(process, reported, mapper)};
	bool added = mapping.backing && address_space_map(&process->space, &mapping, time_ns);

	backing_release(mapping.backing);
	return added;
}

struct reading {
	struct process *process;
	uint64_t valid_from_ns;
};

static bool add_read_mapping(void *context, pid_t tid, const struct reported_mapping *mapping)
{
	const struct reading *reading = context;

	return add_mapping(reading->process, mapping, &(struct mapper){.tid = tid},
			   reading->valid_from_ns);
}

bool process_read(struct process *process, bool is_at_start)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct reading reading = {process, is_at_start ? 0 : now};

	/* Its exit may have been reported already. */
	process->may_be_gone = true;
	if (!process->surroundings->has_procfs)
		return true;
	process_start_anew(process, reading.valid_from_ns);

	enum maps_result result = procfs_read_maps(process->pid, add_read_mapping, &reading);

	if (result == MAPS_READ) {
		process->read_from_ns = now;
		process->read_until_ns = clock_ns(CLOCK_MONOTONIC);
	}
	process->was_denied = result == MAPS_DENIED;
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

/* The parent's JIT symbols are not the child's: each goes on to compile its own code. */
static bool inherit(struct process *child, const struct segment *segment, uint64_t time_ns)
{
	const struct user_mapping *whole = claimed_mapping(segment->claim);
	struct user_mapping part = {segment->start, segment->end,
				    mapping_file_offset(whole, segment->start), whole->backing};

	if (!part.backing->is_generated)
		return address_space_map(&child->space, &part, time_ns);

	struct mapper mapper = mapper_at(child, child->pid, time_ns);

	return add_mapping(child, &(struct reported_mapping){part.start, part.end, .path = ""},
			   &mapper, time_ns);
}

bool process_inherit(struct process *child, const struct process *parent, uint64_t time_ns)
{
	segment_list segments = {0};
	bool ok = segment_map_flatten(&parent->space.map, time_ns, &segments);

	VEC_FOR_EACH(segment, &segments)
		ok = ok && inherit(child, segment, time_ns);
	VEC_FREE(&segments);
	return ok;
}

bool process_was_gone_by(struct process *process, uint64_t time_ns)
{
	if (process->may_be_gone && !process->gone_ns && kill(process->pid, 0) && errno == ESRCH)
		process->gone_ns = clock_ns(CLOCK_MONOTONIC);
	return process->gone_ns && process->gone_ns < time_ns;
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

void process_forget_before(struct process *process, uint64_t time_ns)
{
	if (process->surroundings->has_procfs && !process->gone_ns && is_due_for_pruning(process))
		prune(process);
	address_space_forget_before(&process->space, time_ns);
}
