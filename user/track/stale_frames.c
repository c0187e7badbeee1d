#include "track/stale_frames.h"

#include "arch/arch.h"

struct stack_judge {
	struct chain_judge asked;
	const struct watchers *watchers;
	const struct profile *profile;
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
		kernel_code_name(judge->watchers->kernel, &one, &location);
	else
		user_code_name(judge->watchers->user, judge->pid, &one, &location, &(bool){0});
	return profile_location(judge->profile, location)->function;
}

static bool same_function(const struct chain_judge *asked, uint64_t a, uint64_t b)
{
	const struct stack_judge *judge = (const struct stack_judge *)asked;

	return function_at(judge, a) == function_at(judge, b);
}

void stale_frames_drop(const struct watchers *watchers, const struct profile *profile,
		       const struct raw_sample *sample, enum stack_part part,
		       struct raw_stack *stack, uint64_t *room)
{
	const struct arch *arch = arch_native();
	struct stack_judge judge = {{same_function, !PART_IS_USER(part)},
				    watchers,
				    profile,
				    *stack,
				    (pid_t)sample->key->parts[part].pid};

	if (!arch || !arch->tidy_chain || !stack->depth)
		return;
	stack->addresses = memcpy(room, stack->addresses, stack->depth * sizeof(*room));
	stack->depth = arch->tidy_chain(room, stack->depth, &judge.asked);
}
