/* Takes the current kernel stack. */
#pragma once

#include "state.h"

/* Records what a stack helper returned: a size in bytes, or an error. */
static __always_inline void note_depth(struct sample_key *key, __u8 *depth, long bytes)
{
	if (bytes < 0)
		key->flags |= SAMPLE_UNREADABLE;
	else
		*depth = (__u64)bytes / sizeof(__u64);
}

/* True if every frame is known to be core text, whose names do not depend on the time. */
static __always_inline bool take_kernel_stack(void *ctx, enum trigger trigger,
					      const struct context *context, struct sample *sample)
{
	note_depth(&sample->key, &sample->key.kernel_depth,
		   bpf_get_stack(ctx, sample->kernel, sizeof(sample->kernel), 0));
	context->counters->unwound_kernel++;
	return false;
}
