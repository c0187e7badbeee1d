/*
 * --timeline. A record stays one for all cells, and gets a mark each time that its hits move on to
 * another cell. So a hit in the same cell as the one before costs only a comparison.
 */
#pragma once

#include "core/state.h"

/* When a plain hit happened, or when the time that a timed one weighs ended. */
static __always_inline __u64 time_of_hit(const struct sample *sample, bool is_timed)
{
	__u64 taken = sample->taken_ns[settings.kernel_stacks ? PART_KERNEL : PART_USER];

	return (is_timed ? sample->part_ended_ns : taken) ?: bpf_ktime_get_ns();
}

static __always_inline __u64 start_of_cell(__u64 time_ns)
{
	return time_ns - (time_ns - run_start_ns) % TIMELINE_CELL_NS;
}

static __always_inline bool lies_in_cell(__u64 cell_start_ns, __u64 end_ns, __u64 reach_ns)
{
	return end_ns - cell_start_ns < TIMELINE_CELL_NS && end_ns - cell_start_ns >= reach_ns;
}

static __always_inline struct time_mark *mark_at(char *table, __u64 offset)
{
	barrier_var(offset);
	if (!offset || offset > settings.table_size - LARGEST_RECORD_SIZE)
		return NULL;
	return (struct time_mark *)(table + (offset & ~7ULL));
}

/* Its offset, or 0. The last quarter of a table is left to new stacks, whose loss is worse. */
static __always_inline __u64 claim_mark(__u32 table_number, __u32 half)
{
	struct cpu_state *owner = state_of_cpu(table_number);
	__u64 index_size = settings.index_slots * sizeof(__u32), quarter = settings.table_size / 4;

	if (!owner || index_size + owner->record_bytes[half & 1] >= 3 * quarter)
		return 0;

	__u64 offset = index_size + __sync_fetch_and_add(&owner->record_bytes[half & 1],
							 sizeof(struct time_mark));

	if (!settings.tables_are_polled && quarter - 1 - offset < sizeof(struct time_mark))
		wake_userspace();
	return offset;
}

/*
 * For values that have just been added to the record. `reach_ns` of their weight is the time up to
 * `end_ns`. A program that interrupts this one can only move a hit to its own cell.
 */
static __always_inline void mark_time(char *table, __u32 table_number, __u32 half,
				      struct stack_record *record, struct raw_values added,
				      __u64 end_ns, __u64 reach_ns)
{
	struct time_mark *mark = mark_at(table, record->latest_mark);

	if (mark && lies_in_cell(mark->cell_start_ns, end_ns, reach_ns))
		return;

	__u64 offset = claim_mark(table_number, half);

	if (!(mark = mark_at(table, offset))) {
		record->lacks_a_mark = true;
		return;
	}
	mark->id = TIME_MARK_ID;
	mark->before.hits = record->values.hits - added.hits;
	mark->before.weight = record->values.weight - added.weight;
	mark->cell_start_ns = start_of_cell(end_ns);
	mark->into_cell_ns = end_ns - mark->cell_start_ns;
	mark->reach_ns = reach_ns;
	mark->previous = __sync_lock_test_and_set(&record->latest_mark, offset);
}
