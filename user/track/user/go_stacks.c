#include "track/user/go_stacks.h"

#include "shared/go_stack.h"
#include "track/user/call_sites.h"

static size_t find_word(const struct raw_stack *stack, uint64_t word)
{
	size_t at = 0;

	while (at < stack->depth && stack->addresses[at] != word)
		at++;
	return at;
}

bool go_stack_has_offers(const struct raw_stack *stack)
{
	return (stack->depth > 1 && stack->addresses[1] == GO_MAYBE_CALLER) ||
	       find_word(stack, GO_MAYBE_GOROUTINE) < stack->depth;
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

size_t go_stack_settle(const struct address_space *space, const struct raw_stack *stack,
		       uint64_t *addresses)
{
	const uint64_t *offered = stack->addresses;
	size_t goroutine = find_word(stack, GO_MAYBE_GOROUTINE), depth = 1, at = 1;
	struct go_site leaf = site_at(space, stack, offered[0]);
	struct callee callee = {.role = leaf.role};
	struct user_mapping mapping;
	bool is_return, has_goroutine = goroutine + 1 < stack->depth;

	addresses[0] = offered[0];
	if (goroutine > 1 && offered[1] == GO_MAYBE_CALLER)
		at = leaf.frame_size == 0 && !go_role_moves_stack(leaf.role) ? 2 : 3;
	for (; at < goroutine; at++) {
		if (has_goroutine && (leaves_goroutine(callee.role) ||
				      !find_mapping(space, stack, offered[at] - 1, &mapping) ||
				      !accept_caller(&callee, &mapping, offered[at], &is_return)))
			break;
		addresses[depth++] = offered[at];
	}
	if (!has_goroutine || callee.role == GO_YIELDS)
		return depth;
	/* Otherwise the thread only holds that goroutine, as when it is about to run it. */
	if (site_at(space, stack, offered[goroutine + 1]).role == GO_SWITCH_MARK)
		at = goroutine + 2;
	else if (callee.role == GO_GROWS_STACK)
		at = goroutine + 1;
	else
		return depth;
	while (at < stack->depth)
		addresses[depth++] = offered[at++];
	return depth;
}
