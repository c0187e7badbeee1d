/* --where and --weight, for the programs of type BPF_PROG_TYPE_TRACEPOINT. */
#pragma once

#include "core/environment.h"
#include "events/field_evaluation.h"

/* The most that any event needs, so that the verifier checks no more code than that. */
const volatile bool reads_fields = false;
const volatile __u32 most_field_tests = 0;

/* By event; sized and filled before loading. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct field_program);
} field_programs SEC(".maps");

/* The kernel runs one program at a time on a CPU under each guard, but one of each can nest. */
enum recursion_guard {
	GUARD_OF_TRACEPOINTS,
	GUARD_OF_SYSCALLS,
	RECURSION_GUARDS,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, RECURSION_GUARDS);
	__type(key, __u32);
	__type(value, struct field_string);
} field_strings SEC(".maps");

/* False if --where rejects the hit. Changes `weight` only if there is a --weight. */
static __noinline bool fields_accept(void *ctx, __u32 guard, __u32 event, __u64 *weight)
{
	if (!reads_fields)
		return true;

	struct field_program *program = bpf_map_lookup_elem(&field_programs, &event);
	struct field_string *copy = bpf_map_lookup_elem(&field_strings, &guard);

	if (!program || !copy)
		return true;
	if (!field_program_accepts(ctx, program, most_field_tests, copy))
		return false;
	if (program->weight.source != FIELD_NONE)
		*weight = field_weight(ctx, &program->weight);
	return true;
}
