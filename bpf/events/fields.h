/*
 * --where, --weight and --split FIELD. They read a record: a tracepoint's, or one that the event's
 * program has put together, on its stack or in a map.
 */
#pragma once

#include "events/field_values.h"

/* The most that any event needs, so that the verifier checks no more code than that. */
const volatile bool reads_fields = false;
const volatile __u32 most_field_tests = 0;

/* By event; sized and filled before loading. */
PLAIN_ARRAY(field_programs, struct field_program, 1);

/* By context. */
PERCPU_ARRAY(field_scratches, struct field_scratch, CONTEXTS_PER_CPU);

struct field_verdict {
	__u64 weight; /* the caller's, unless there is a --weight */
	__u64 values; /* for struct hit, or for set_field_values() */
	__u32 unknown_words; /* the caller's: a bit for each 8 bytes that --split must not show */
};

static __always_inline bool judge_fields(const void *record, struct field_program *program,
					 struct field_scratch *scratch,
					 struct field_verdict *verdict)
{
	if (!field_program_accepts(record, program, most_field_tests, &scratch->copy))
		return false;
	if (program->weight.source != FIELD_NONE)
		verdict->weight = field_weight(record, &program->weight);
	if (!field_split_count || program->splits[0].place.source == FIELD_NONE)
		return true;

	__u32 epoch = split_epoch;

	verdict->values = (__u64)epoch << SPLIT_EPOCH_SHIFT;
	for (__u32 i = 0; i < FIELD_MAX_SPLITS && i < field_split_count; i++) {
		const struct field_split *split = &program->splits[i];
		__u32 word = split->place.offset / sizeof(__u64);
		__u64 code = unknown_to_verifier(
			word < 32 && verdict->unknown_words >> word & 1
				? CODE_OF_UNKNOWN
				: code_of_field(record, split, SPLIT_TABLE(i, epoch), scratch));

		verdict->values |= code << i * SPLIT_CODE_BITS;
	}
	return true;
}

/* False if --where rejects the hit, or if it has been counted as lost. */
static __noinline bool fields_accept(const void *record, __u32 event, struct field_verdict *verdict)
{
	if (!reads_fields)
		return true;

	struct field_program *program = bpf_map_lookup_elem(&field_programs, &event);
	struct context context = {};

	if (!program)
		return true;
	/* Only strings need the scratch space, which is another program's if it came first. */
	if (program->reads_strings && !claim_context(&context)) {
		lose(event, LOSS_NESTING, 1, 0);
		return false;
	}

	__u32 index = context.index;
	struct field_scratch *scratch = bpf_map_lookup_elem(&field_scratches, &index);
	bool is_accepted = !scratch || judge_fields(record, program, scratch, verdict);

	if (context.state)
		release_context(&context);
	return is_accepted;
}

/* For a sample that was finished earlier, once, before it is counted. */
static __always_inline void set_field_values(struct sample *sample, __u64 values)
{
	if (!field_split_count)
		return;
	sample->key.field_values = values;
	sample->id = mix(sample->id, values);
}
