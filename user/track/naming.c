#include "track/naming.h"

#include "arch/arch.h"
#include "util/basics.h"

static const char *const tracer_prefixes[] = {
	"bpf_trace_run",     "__bpf_trace_",	"__traceiter_",	      "perf_trace_",
	"trace_call_bpf",    "bpf_get_stack",	"__bpf_get_stack",    "__bpf_prog_run",
	"___bpf_prog_run",   "bpf_prog_run_",	"perf_call_bpf_",     "perf_syscall_enter",
	"perf_syscall_exit", "bpf_dispatcher_", "get_perf_callchain", "perf_callchain",
	"arch_stack_walk",
};

/* Common to all architectures. user/arch/ has the entry code of each. */
static const char *const interrupt_prefixes[] = {
	"__do_softirq", "handle_softirqs", "do_softirq",       "irq_exit",
	"__irq_exit",	"irq_enter",	   "handle_irq_event", "flush_smp_call_function_queue",
};

static bool is_one_of(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (name[0] == prefixes[i][0] && starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* The tracer's own frames at the leaf, whose number differs by kernel and by hook. */
static size_t count_tracer_frames(const struct profile *profile, const location_id *frames,
				  size_t depth)
{
	size_t count = 0;

	for (size_t i = 0; i < depth; i++) {
		const struct profile_location *frame = profile_location(profile, frames[i]);

		if (frame->kind == CODE_BPF ||
		    is_one_of(profile_string(profile, frame->function), tracer_prefixes,
			      ARRAY_SIZE(tracer_prefixes)))
			count = i + 1;
		else if (frame->flags & LOCATION_NAMED)
			break;
	}
	return count;
}

bool part_serves_interrupt(const struct profile *profile, const struct named_part *part)
{
	for (size_t i = 0; i < part->depth; i++) {
		const char *name = profile_string(
			profile, profile_location(profile, part->frames[i])->function);

		if (is_one_of(name, interrupt_prefixes, ARRAY_SIZE(interrupt_prefixes)) ||
		    arch_function_roles(name) & ROLE_SERVES_INTERRUPT)
			return true;
	}
	return false;
}

/* Drops a doubled first frame, and puts back a probed function's caller. */
static size_t mend_leaf(const struct raw_stack *stack, uint64_t caller, uint64_t *mended)
{
	const uint64_t *taken = stack->addresses;
	size_t depth = stack->depth, rest = 1, count = 0;

	mended[count++] = taken[0];
	if (depth > 1 && taken[1] == taken[0])
		rest++;
	if (caller && (rest == depth || taken[rest] != caller))
		mended[count++] = caller;
	memcpy(mended + count, taken + rest, (depth - rest) * sizeof(*taken));
	return count + depth - rest;
}

struct stack_judge {
	struct chain_judge asked;
	const struct namer *namer;
	struct raw_stack stack;
	pid_t pid;
};

/* Code without symbols goes by its file's name, and so counts as one function. */
static string_id function_at(const struct stack_judge *judge, uint64_t address)
{
	struct raw_stack one = judge->stack;
	location_id location = 0;

	one.addresses = &address;
	one.depth = one.leaf_is_exact = 1;
	if (judge->asked.is_kernel)
		kernel_code_name(judge->namer->watchers->kernel, &one, &location);
	else
		user_code_name(judge->namer->watchers->user, judge->pid, &one, &location,
			       &(bool){0});
	return profile_location(judge->namer->profile, location)->function;
}

static bool same_function(const struct chain_judge *asked, uint64_t a, uint64_t b)
{
	const struct stack_judge *judge = (const struct stack_judge *)asked;

	return function_at(judge, a) == function_at(judge, b);
}

/* The stack then lies in `room`, if the architecture has anything to drop. */
static void tidy_chain(const struct namer *namer, const struct raw_sample *sample,
		       enum stack_part part, struct raw_stack *stack, uint64_t *room)
{
	const struct arch *arch = arch_native();
	struct stack_judge judge = {{same_function, !PART_IS_USER(part)},
				    namer,
				    *stack,
				    (pid_t)sample->key->parts[part].pid};

	if (!arch || !arch->tidy_chain || !stack->depth)
		return;
	stack->addresses = memcpy(room, stack->addresses, stack->depth * sizeof(*room));
	stack->depth = arch->tidy_chain(room, stack->depth, &judge.asked);
}

/* This and the next leave the frames leaf first. */
static void name_kernel_part(const struct namer *namer, const struct raw_sample *sample,
			     enum stack_part part, struct named_part *named)
{
	struct raw_stack stack = sample->stacks[part];
	uint64_t tidied[MAX_FRAMES], addresses[MAX_FRAMES + 1],
		caller = sample->key->flags & SAMPLE_HAS_LEAF ? 0 : sample->key->caller;
	size_t tracer = 0;

	if (!stack.depth)
		return;
	named->is_truncated = stack.depth >= namer->max_frames;
	if (caller && kernel_code_sees_through(namer->watchers->kernel, caller))
		caller = 0;
	tidy_chain(namer, sample, part, &stack, tidied);
	stack.depth = mend_leaf(&stack, caller, addresses);
	stack.addresses = addresses;
	kernel_code_name(namer->watchers->kernel, &stack, named->frames);
	if (sample->key->parts[part].flags & PART_UNDER_TRACER)
		tracer = count_tracer_frames(namer->profile, named->frames, stack.depth);
	named->depth = stack.depth - tracer;
	memmove(named->frames, named->frames + tracer, named->depth * sizeof(*named->frames));
}

/* `addresses` has room for MAX_DWARF_FRAMES. */
static struct unwound_stack unwind_copy(const struct namer *namer, const struct copied_sample *copy,
					uint64_t *addresses)
{
	struct user_stack_copy user = {(pid_t)copy->key.parts[PART_USER].pid, copy->time_ns,
				       copy->registers, copy->stack + copy->stack_start,
				       copy->stack_end - copy->stack_start};
	struct unwound_stack stack = {addresses};

	stack.depth = user_code_unwind(namer->watchers->user, &user, addresses, MAX_DWARF_FRAMES,
				       &stack.is_truncated);
	return stack;
}

void keep_span_stack(const struct namer *namer, const struct copied_sample *copy)
{
	uint64_t addresses[MAX_DWARF_FRAMES];

	span_stacks_add(namer->span_stacks, copy, unwind_copy(namer, copy, addresses));
}

static void name_user_part(const struct namer *namer, const struct raw_sample *sample,
			   enum stack_part part, struct named_part *named)
{
	const struct copied_sample *copy = sample->copy;
	struct raw_stack stack = sample->stacks[part];
	pid_t pid = (pid_t)sample->key->parts[part].pid;
	bool goes_on =
		stack.depth >= namer->max_frames || sample->key->parts[part].flags & PART_CUT;
	uint64_t addresses[MAX_DWARF_FRAMES];
	struct unwound_stack unwound;

	if (copy)
		unwound = unwind_copy(namer, copy, addresses);
	named->is_unwound = copy || (sample->key->flags & SAMPLE_COPIED &&
				     span_stacks_find(namer->span_stacks, sample, &unwound));
	if (named->is_unwound) {
		stack.addresses = unwound.addresses;
		stack.depth = unwound.depth;
		goes_on = unwound.is_truncated;
	} else {
		tidy_chain(namer, sample, part, &stack, addresses);
	}
	if (!stack.depth)
		return;
	named->depth = user_code_name(namer->watchers->user, pid, &stack, named->frames,
				      &named->is_cut_short);
	named->is_truncated = goes_on && named->depth == stack.depth;
}

void name_part(const struct namer *namer, const struct raw_sample *sample, enum stack_part part,
	       struct named_part *named)
{
	named_part_clear(named);
	(PART_IS_USER(part) ? name_user_part : name_kernel_part)(namer, sample, part, named);
	if (named->is_truncated)
		named->frames[named->depth++] =
			profile_add_marker(namer->profile, PROFILE_TRUNCATED);
	for (size_t i = 0; i < named->depth / 2; i++) {
		location_id inner = named->frames[i];

		named->frames[i] = named->frames[named->depth - 1 - i];
		named->frames[named->depth - 1 - i] = inner;
	}
}
