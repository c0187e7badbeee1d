#include "track/naming.h"

#include "arch/arch.h"
#include "shared/go_stack.h"
#include "track/stale_frames.h"
#include "track/user/go_stacks.h"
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

/* What a function's return address can be at most, when that is of its call to a trampoline. */
#define LAST_FENTRY_RETURN 12

/* Makes the traced function the leaf. Where it jumps to its trampoline, it is not on the stack. */
static void name_under_fentry(const struct namer *namer, struct raw_stack stack, uint64_t function,
			      struct named_part *named)
{
	uint64_t addresses[MAX_FRAMES + 1] = {function};
	size_t skipped = count_tracer_frames(namer->profile, named->frames, stack.depth);

	/* The trampoline may have no name. */
	if (skipped + 1 < stack.depth &&
	    stack.addresses[skipped + 1] - function <= LAST_FENTRY_RETURN)
		skipped++;
	if (skipped < stack.depth && stack.addresses[skipped] - function <= LAST_FENTRY_RETURN)
		skipped++;
	named->depth = 1 + stack.depth - skipped;
	memcpy(addresses + 1, stack.addresses + skipped, (named->depth - 1) * sizeof(*addresses));
	kernel_code_name(
		namer->watchers->kernel,
		&(struct raw_stack){addresses, named->depth, true, stack.first_ns, stack.last_ns},
		named->frames);
}

static bool is_fexit_trampoline(const struct profile *profile, const struct profile_location *frame,
				const struct profile_location *callee)
{
	return frame->kind == CODE_BPF && callee->kind != CODE_BPF &&
	       starts_with(profile_string(profile, frame->function), "bpf_trampoline") &&
	       !starts_with(profile_string(profile, callee->function), "__bpf_");
}

/* Under fexit, a function seems to call a trampoline that calls it again. */
static void hide_trampolines(const struct profile *profile, struct named_part *named)
{
	size_t kept = MIN(named->depth, 1);

	for (size_t i = 1; i < named->depth; i++) {
		const struct profile_location *callee =
			profile_location(profile, named->frames[i - 1]);
		const struct profile_location *frame = profile_location(profile, named->frames[i]);
		const struct profile_location *next =
			i + 1 < named->depth ? profile_location(profile, named->frames[i + 1])
					     : NULL;
		/* After a tail call it is not, and that frame is all that is left of the function.
		 */
		bool is_doubled = next && next->flags & LOCATION_NAMED &&
				  next->function == callee->function &&
				  next->offset <= LAST_FENTRY_RETURN;

		if (is_fexit_trampoline(profile, frame, callee) ||
		    (is_doubled && !(frame->flags & LOCATION_NAMED)))
			i += is_doubled;
		else
			named->frames[kept++] = named->frames[i];
	}
	named->depth = kept;
}

/* This and the next leave the frames leaf first. */
static void name_kernel_part(const struct namer *namer, const struct raw_sample *sample,
			     enum stack_part part, struct named_part *named)
{
	struct raw_stack stack = sample->stacks[part];
	uint64_t tidied[MAX_FRAMES], addresses[MAX_FRAMES + 1],
		caller = sample->key->flags & SAMPLE_HAS_LEAF ? 0 : sample->key->caller;
	bool is_under_fentry = sample->key->parts[part].flags & PART_UNDER_FENTRY;
	size_t tracer = 0;

	if (!stack.depth)
		return;
	named->is_truncated = stack.depth >= namer->max_frames;
	if (caller && kernel_code_sees_through(namer->watchers->kernel, caller))
		caller = 0;
	stale_frames_drop(namer->watchers, namer->profile, sample, part, &stack, tidied);
	stack.depth = mend_leaf(&stack, is_under_fentry ? 0 : caller, addresses);
	stack.addresses = addresses;
	kernel_code_name(namer->watchers->kernel, &stack, named->frames);
	named->depth = stack.depth;
	if (is_under_fentry)
		name_under_fentry(namer, stack, caller, named);
	else if (sample->key->parts[part].flags & PART_UNDER_TRACER)
		tracer = count_tracer_frames(namer->profile, named->frames, stack.depth);
	named->depth -= tracer;
	memmove(named->frames, named->frames + tracer, named->depth * sizeof(*named->frames));
	if (namer->hides_trampolines)
		hide_trampolines(namer->profile, named);
}

static bool goes_on_past(const struct namer *namer, const struct part_key *user)
{
	return user->depth >= namer->max_frames || user->flags & PART_CUT;
}

/* `addresses` has room for MAX_DWARF_FRAMES. */
static struct unwound_stack unwind_copy(const struct namer *namer, const struct copied_sample *copy,
					uint64_t *addresses)
{
	const struct part_key *key = &copy->key.parts[PART_USER];
	struct user_stack_copy user = {(pid_t)key->pid,
				       copy->time_ns,
				       copy->registers,
				       copy->stack + copy->stack_start,
				       copy->stack_end - copy->stack_start,
				       copy->user,
				       MIN(key->depth, MAX_FRAMES),
				       goes_on_past(namer, key)};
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

/* `addresses` has room for MAX_DWARF_FRAMES. */
static struct unwound_stack with_callee(struct unwound_stack callers, uint64_t callee,
					uint64_t *addresses)
{
	size_t kept = MIN(callers.depth, MAX_DWARF_FRAMES - 1);

	addresses[0] = callee;
	memcpy(addresses + 1, callers.addresses, kept * sizeof(*addresses));
	return (struct unwound_stack){addresses, kept + 1,
				      callers.is_truncated || kept < callers.depth};
}

/* The stack then lies in `room`. False if its outer frames have proved to be another's. */
static bool settle_go_stack(const struct namer *namer, pid_t pid, struct raw_stack *stack,
			    uint64_t *room)
{
	struct raw_stack offered = *stack;

	stack->depth = user_code_settle_go(namer->watchers->user, pid, &offered, room);
	stack->addresses = room;
	/* At the very end of a full stack, a goroutine has had no room to prove itself. */
	return room[stack->depth - 1] == offered.addresses[offered.depth - 1] ||
	       stack->depth + GO_MOST_MARKER_WORDS >= namer->max_frames;
}

static void name_user_part(const struct namer *namer, const struct raw_sample *sample,
			   enum stack_part part, struct named_part *named)
{
	const struct copied_sample *copy = sample->copy;
	struct raw_stack stack = sample->stacks[part];
	pid_t pid = (pid_t)sample->key->parts[part].pid;
	bool goes_on = goes_on_past(namer, &sample->key->parts[part]);
	uint64_t addresses[MAX_DWARF_FRAMES], settled[MAX_DWARF_FRAMES];
	struct unwound_stack unwound;

	if (copy)
		unwound = unwind_copy(namer, copy, addresses);
	named->is_unwound = copy || (sample->key->flags & SAMPLE_COPIED &&
				     span_stacks_find(namer->span_stacks, sample, &unwound));
	if (named->is_unwound && !copy && sample->key->parts[part].flags & PART_HAS_RETURNED)
		unwound = with_callee(unwound, stack.addresses[0], addresses);
	if (named->is_unwound) {
		stack.addresses = unwound.addresses;
		stack.depth = unwound.depth;
		goes_on = unwound.is_truncated;
	} else {
		stale_frames_drop(namer->watchers, namer->profile, sample, part, &stack, addresses);
	}
	if (!stack.depth)
		return;
	if (go_stack_has_offers(&stack))
		goes_on &= settle_go_stack(namer, pid, &stack, settled);
	named->depth = user_code_name(namer->watchers->user, pid, &stack, named->frames,
				      &named->is_cut_short);
	named->is_truncated = goes_on && named->depth == stack.depth;
	user_code_tally(namer->watchers->user, pid, &stack, named->frames, named->depth,
			sample->values.hits);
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
