#include "collect/raw_sample.h"

static struct raw_stack stack_of(const struct sample_key *key, enum stack_part part,
				 const void *addresses, uint64_t first_ns, uint64_t last_ns)
{
	bool leaf_is_exact = PART_IS_USER(part) || key->parts[part].flags & PART_EXACT_LEAF;

	return (struct raw_stack){addresses, key->parts[part].depth, leaf_is_exact, first_ns,
				  last_ns};
}

struct raw_sample raw_sample_of_record(const struct stack_record *record)
{
	struct raw_sample sample = {&record->key, record->values, .record_id = record->id};
	size_t durations_size = DURATIONS_SIZE(record->key.flags);
	const uint64_t *frames = (const uint64_t *)(record + 1) + durations_size / sizeof(*frames);

	if (durations_size)
		sample.durations = (const struct raw_durations *)(record + 1);
	for (enum stack_part part = 0; part < THREAD_PARTS; part++) {
		sample.stacks[part] =
			stack_of(sample.key, part, frames, record->taken[part].first_ns,
				 record->taken[part].last_ns);
		frames += sample.stacks[part].depth;
	}
	return sample;
}

struct raw_sample raw_sample_of_copy(const struct copied_sample *copy)
{
	struct raw_sample sample = {&copy->key, {1, copy->weight}, .copy = copy};

	for (enum stack_part part = 0; part < THREAD_PARTS; part++)
		sample.stacks[part] =
			stack_of(sample.key, part, part == PART_KERNEL ? copy->kernel : copy->user,
				 copy->time_ns, copy->time_ns);
	return sample;
}

const struct time_mark *raw_mark_before(const struct raw_marks *marks, const struct time_mark *mark)
{
	uint32_t offset = mark ? mark->previous : marks->latest;

	return offset ? (const struct time_mark *)(marks->table + offset) : NULL;
}

size_t stack_record_size(const struct stack_record *record)
{
	size_t size = sizeof(*record) + DURATIONS_SIZE(record->key.flags);

	for (enum stack_part part = 0; part < THREAD_PARTS; part++)
		size += record->key.parts[part].depth * sizeof(uint64_t);
	return size;
}
