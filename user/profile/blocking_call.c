#include "profile/blocking_call.h"

#include "util/basics.h"

/* They say nothing of what is waited for. */
static const char *const scheduler_prefixes[] = {
	"schedule",	     "__schedule",     "io_schedule",	       "preempt_schedule",
	"rt_mutex_schedule", "__cond_resched", "dynamic_cond_resched",
};

static const struct named_frame *frame_at(const struct named_profile *named,
					  const struct named_stack *stack, uint32_t index)
{
	return &named->frames.items[stack->frames[index]];
}

/* Whatever --show-module has put before it. */
static const char *function_of(const struct named_frame *frame)
{
	const char *mark = strchr(frame->name, '`');

	return mark ? mark + 1 : frame->name;
}

static bool is_scheduler(const struct named_frame *frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(scheduler_prefixes); i++)
		if (frame->role == ROLE_CODE && frame->kind != CODE_USER &&
		    starts_with(function_of(frame), scheduler_prefixes[i]))
			return true;
	return false;
}

/* Beside off-cpu, the clock counts microseconds too, and its time in the scheduler is no wait. */
static bool may_be_wait(const struct named_profile *named, const struct named_stack *stack)
{
	const struct named_frame *root = frame_at(named, stack, 0);

	return root->role != ROLE_LABEL || !equals(root->name, "cpu");
}

uint32_t stack_owner(const struct named_profile *named, const struct named_stack *stack)
{
	uint32_t depth = stack->depth;

	if (!named->has_waits || !may_be_wait(named, stack))
		return stack->frames[depth - 1];
	for (uint32_t i = 1; i < depth; i++) {
		const char *name = frame_at(named, stack, i)->name;

		if (equals(name, PROFILE_RUN_QUEUE) || equals(name, PROFILE_THROTTLED))
			return stack->frames[i];
		if (equals(name, PROFILE_WOKEN_BY))
			depth = i;
	}
	for (uint32_t i = depth - 1; i; i--) {
		if (is_scheduler(frame_at(named, stack, i)))
			depth = i;
		else if (frame_at(named, stack, i)->role != ROLE_INLINED)
			break;
	}
	return stack->frames[depth - 1];
}
