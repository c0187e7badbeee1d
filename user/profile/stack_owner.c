#include "profile/stack_owner.h"

#include "util/basics.h"

/* Prefixes, up to a NULL. */
static const char *const scheduler[] = {
	"schedule",	     "__schedule",     "io_schedule",	       "preempt_schedule",
	"rt_mutex_schedule", "__cond_resched", "dynamic_cond_resched", NULL,
};
static const char *const allocator[] = {
	"kmem_cache_alloc", "kmalloc", "__kmalloc", "kvmalloc", "__kvmalloc", "__do_kmalloc", NULL,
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

static bool is_one_of(const struct named_frame *frame, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (frame->role == ROLE_CODE && frame->kind != CODE_USER &&
		    starts_with(function_of(frame), *prefixes))
			return true;
	return false;
}

/* Among the first `depth` frames. */
static uint32_t caller_of(const char *const *prefixes, const struct named_profile *named,
			  const struct named_stack *stack, uint32_t depth)
{
	for (uint32_t i = depth - 1; i; i--) {
		if (is_one_of(frame_at(named, stack, i), prefixes))
			depth = i;
		else if (frame_at(named, stack, i)->role != ROLE_INLINED)
			break;
	}
	return stack->frames[depth - 1];
}

static uint32_t owner_of_wait(const struct named_profile *named, const struct named_stack *stack)
{
	uint32_t depth = stack->depth;

	for (uint32_t i = 1; i < depth; i++) {
		const char *name = frame_at(named, stack, i)->name;

		if (equals(name, PROFILE_RUN_QUEUE) || equals(name, PROFILE_THROTTLED))
			return stack->frames[i];
		if (equals(name, PROFILE_WOKEN_BY))
			depth = i;
	}
	return caller_of(scheduler, named, stack, depth);
}

uint32_t stack_owner(const struct named_profile *named, const struct named_stack *stack)
{
	const char *event = stack_event(named, stack);

	if (equals(event, "off-cpu"))
		return owner_of_wait(named, stack);
	if (equals(event, "kmem-live"))
		return caller_of(allocator, named, stack, stack->depth);
	return stack->frames[stack->depth - 1];
}

uint32_t stack_owner_or_syscall(const struct named_profile *named, const struct named_stack *stack)
{
	const struct named_frame *leaf = frame_at(named, stack, stack->depth - 1);

	if (frame_at(named, stack, 0)->is_syscall &&
	    (code_is_kernel(leaf->kind) || leaf->role == ROLE_LABEL ||
	     equals(leaf->name, PROFILE_STILL_OPEN) || equals(leaf->name, PROFILE_CUT_OFF)))
		return stack->frames[0];
	return stack_owner(named, stack);
}
