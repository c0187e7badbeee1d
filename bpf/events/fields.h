/* --where and --weight, for the programs of type BPF_PROG_TYPE_TRACEPOINT. */
#pragma once

#include "core/environment.h"
#include "events/field_evaluation.h"

/* The most that any event needs, so that the verifier checks no more code than that. */
const volatile bool reads_fields = false;
const volatile __u32 most_field_tests = 0;

/* By event; sized and filled before loading. */
PLAIN_ARRAY(field_programs, struct field_program, 1);

/* The kernel's guards against nesting. Under each, one program at a time runs on a CPU. */
enum recursion_guard {
	GUARD_OF_TRACEPOINTS,
	GUARD_OF_SYSCALLS,
	RECURSION_GUARDS,
};

PERCPU_ARRAY(field_strings, struct field_string, RECURSION_GUARDS);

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
