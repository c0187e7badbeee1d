#include "track/outstanding.h"

#include "collect/allocations.h"
#include "profile/merge.h"
#include "util/basics.h"

/* Pruning reads the whole store, so it waits until there is this much more to drop. */
#define PRUNE_FROM 32768

struct sum {
	uint64_t weight, hits;
	struct cells cells; /* those in which they were allocated */
};

struct reading {
	const struct outstanding *stacks;
	const struct hit_times *times;
	struct profile *profile; /* both may be NULL */
	struct sum *by_stack; /* and then one for those without a stack */
};

void outstanding_clear(struct outstanding *stacks)
{
	intern_clear(&stacks->record_ids);
	VEC_FREE(&stacks->samples);
}

bool outstanding_note(struct outstanding *stacks, uint64_t record_id,
		      const struct profile_sample *sample)
{
	if (!VEC_RESERVE(&stacks->samples, stacks->samples.count + 1))
		return false;

	uint32_t number = intern_add(&stacks->record_ids, &record_id, sizeof(record_id));

	if (number == stacks->samples.count)
		stacks->samples.items[stacks->samples.count++] = *sample;
	return number != INTERN_NONE;
}

static void add_allocation(void *context, const struct allocation *allocation, uint64_t time_ns)
{
	struct reading *reading = context;
	uint32_t number = intern_find(&reading->stacks->record_ids, &allocation->record_id,
				      sizeof(allocation->record_id));
	struct sum *sum = &reading->by_stack[MIN(number, reading->stacks->samples.count)];

	sum->weight += allocation->bytes;
	sum->hits++;
	if (time_ns && reading->profile) {
		uint32_t cell = hit_times_cell(reading->times, reading->profile, time_ns);

		reading->profile->out_of_memory |=
			!cells_add(&sum->cells, (struct cell_run){cell, 1, allocation->bytes, 1});
	}
}

static void add_to_profile(const struct reading *reading, uint32_t event, struct profile *profile)
{
	const struct sum *sum = reading->by_stack;

	VEC_FOR_EACH(sample, &reading->stacks->samples) {
		if (sum->hits)
			profile_add_sample(profile, sample,
					   (struct sample_values){sum->weight, sum->hits,
								  .cells = &sum->cells});
		sum++;
	}
	if (!sum->hits)
		return;

	/* The accounts of the window in which they were allocated say why. */
	location_id marker = profile_add_marker(profile, PROFILE_LOST_PREFIX "no stack]");
	struct profile_sample lost = {event};

	lost.parts[PART_USER] = profile_add_stack(profile, &marker, 1);
	profile_add_sample(profile, &lost,
			   (struct sample_values){sum->weight, sum->hits, .cells = &sum->cells});
}

static bool drop_freed(struct outstanding *stacks, const struct sum *by_stack)
{
	AUTO_CLEAR(outstanding_clear) struct outstanding old = *stacks;

	*stacks = (struct outstanding){0};
	for (uint32_t i = 0; i < old.samples.count; i++)
		if (by_stack[i].hits &&
		    !outstanding_note(stacks, *(const uint64_t *)intern_key(&old.record_ids, i),
				      &old.samples.items[i]))
			return false;
	stacks->last_kept = stacks->samples.count;
	return true;
}

/* `times` and `profile` may be NULL. */
static bool read_store(struct outstanding *stacks, const struct profile_bpf *bpf,
		       const struct hit_times *times, struct profile *profile, struct error *err)
{
	size_t count = stacks->samples.count + 1;
	AUTO_FREE struct sum *sums = calloc(count, sizeof(*sums));
	struct reading reading = {stacks, times, profile, sums};

	if (!sums)
		return error_no_memory(err);
	if (!allocations_read(bpf, add_allocation, &reading, err))
		return false;
	if (profile)
		add_to_profile(&reading, bpf->rodata->kmem_live_event, profile);
	for (size_t i = 0; i < count; i++)
		cells_clear(&sums[i].cells);
	return drop_freed(stacks, sums) || error_no_memory(err);
}

bool outstanding_prune(struct outstanding *stacks, const struct profile_bpf *bpf, struct error *err)
{
	return stacks->samples.count < 2 * stacks->last_kept + PRUNE_FROM ||
	       read_store(stacks, bpf, NULL, NULL, err);
}

bool outstanding_add_to(struct outstanding *stacks, const struct profile_bpf *bpf,
			const struct hit_times *times, struct profile *profile, struct error *err)
{
	return read_store(stacks, bpf, times, profile, err) && profile_check(profile, err);
}

bool outstanding_carry(struct outstanding *stacks, const struct profile *from, struct profile *into,
		       struct error *err)
{
	return !stacks->samples.count ||
	       profile_adopt_samples(into, from, stacks->samples.items, stacks->samples.count, err);
}
