/* Turns the addresses of one part of a raw sample into the frames that a user should see. */
#pragma once

#include "track/span_stacks.h"
#include "track/watchers.h"

#define MAX_DWARF_FRAMES 1024

struct namer {
	struct watchers *watchers;
	uint32_t max_frames; /* a stack this deep has been cut off by the kernel */
	bool hides_trampolines; /* the run has put some on functions itself */
	struct profile *profile;
	struct span_stacks *span_stacks;
};

struct named_part {
	size_t depth;
	location_id frames[MAX_DWARF_FRAMES + 1]; /* root first */
	bool is_truncated; /* its root is then the marker for that */
	bool is_unwound; /* by DWARF */
	bool is_cut_short; /* it seems to lack outer frames, as code without frame pointers does */
};

static inline void named_part_clear(struct named_part *named)
{
	named->depth = 0;
	named->is_unwound = named->is_truncated = named->is_cut_short = false;
}

/* Unwinds the copy of a span's user stack, and keeps the result for that span's records. */
void keep_span_stack(const struct namer *namer, const struct copied_sample *copy);

void name_part(const struct namer *namer, const struct raw_sample *sample, enum stack_part part,
	       struct named_part *named);

/* Whether a kernel part is inside an interrupt or a softirq. */
bool part_serves_interrupt(const struct profile *profile, const struct named_part *part);
