#include "track/user/go_stacks.h"

#include "shared/go_stack.h"
#include "track/user/call_sites.h"

static size_t next_goroutine(const struct raw_stack *stack, size_t at)
{
	while (at < stack->depth && stack->addresses[at] != GO_MAYBE_GOROUTINE)
		at++;
	return at;
}

bool go_stack_has_offers(const struct raw_stack *stack)
{
	return (stack->depth > 1 && stack->addresses[1] == GO_MAYBE_CALLER) ||
	       next_goroutine(stack, 1) < stack->depth;
}

static bool find_mapping(const struct address_space *space, const struct raw_stack *stack,
			 uint64_t address, struct user_mapping *mapping)
{
	struct time_span span = {stack->first_ns, stack->last_ns};

	return space && address_space_find(space, address, span, mapping) == MAPPING_FOUND;
}

static struct go_site site_at(const struct address_space *space, const struct raw_stack *stack,
			      uint64_t address)
{
	struct user_mapping mapping;

	return find_mapping(space, stack, address, &mapping) ? go_site_in(&mapping, address)
							     : (struct go_site){GO_NOT_GO, -1};
}

static bool leaves_goroutine(enum go_role role)
{
	return role == GO_CALLS_RUNTIME || role == GO_GROWS_STACK || role == GO_YIELDS;
}

/* Whether the stack goes on to this address, on its way to the goroutine. */
static bool leads_on(const struct address_space *space, const struct raw_stack *stack,
		     struct callee *callee, uint64_t address)
{
	struct user_mapping mapping;
	bool is_return;

	return !leaves_goroutine(callee->role) &&
	       find_mapping(space, stack, address - 1, &mapping) &&
	       accept_caller(callee, &mapping, address, &is_return);
}

size_t go_stack_settle(const struct address_space *space, const struct raw_stack *stack,
		       uint64_t *addresses)
{
	const uint64_t *offered = stack->addresses;
	struct go_site leaf = site_at(space, stack, offered[0]);
	struct callee callee = {.role = leaf.role};
	size_t depth = 1, at = 1, end;

	addresses[0] = offered[0];
	if (stack->depth > 1 && offered[1] == GO_MAYBE_CALLER)
		at = leaf.frame_size == 0 && !go_role_moves_stack(leaf.role) ? 2 : 3;
	while ((end = next_goroutine(stack, at)) + 1 < stack->depth) {
		while (at < end && leads_on(space, stack, &callee, offered[at]))
			addresses[depth++] = offered[at++];

		bool is_marked = site_at(space, stack, offered[end + 1]).role == GO_SWITCH_MARK;

		/* Otherwise the thread only holds that goroutine, as when it is about to run it. */
		if (callee.role == GO_YIELDS || (!is_marked && callee.role != GO_GROWS_STACK))
			return depth;
		at = end + 1 + is_marked;
		callee = (struct callee){0};
	}
	while (at < end)
		addresses[depth++] = offered[at++];
	return depth;
}
