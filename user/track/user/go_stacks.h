/* Decides which of the frames that BPF offers for a Go thread are real; see shared/go_stack.h. */
#pragma once

#include "collect/raw_sample.h"
#include "track/user/address_space.h"

bool go_stack_has_offers(const struct raw_stack *stack);

/* Writes the plain stack, which is no deeper, and gives its depth. `space` may be NULL. */
size_t go_stack_settle(const struct address_space *space, const struct raw_stack *stack,
		       uint64_t *addresses);
