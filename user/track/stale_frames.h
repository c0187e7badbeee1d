/* On some architectures the kernel's walker gives addresses that may be no frames. */
#pragma once

#include "track/watchers.h"

/* Lets the architecture choose among them. The stack may then lie in `room`. */
void stale_frames_drop(const struct watchers *watchers, const struct profile *profile,
		       const struct raw_sample *sample, enum stack_part part,
		       struct raw_stack *stack, uint64_t *room);
