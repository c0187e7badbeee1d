/* What the names of kernel frames say about a stack. Frames are leaf first. */
#pragma once

#include "profile/profile.h"

/* How many frames at the leaf are the tracer's own. That differs by kernel and by trigger. */
size_t count_tracer_frames(const struct profile *profile, const location_id *frames, size_t depth);

/* Whether a stack of the idle task is serving an interrupt or a softirq. */
bool has_interrupt_work(const struct profile *profile, const location_id *frames, size_t depth);
