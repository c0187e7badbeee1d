/* Times kernel functions by fentry and fexit, which cost least and miss no return. */
#pragma once

#include "collect/attachments.h"
#include "events/kprobe/targets.h"

/* Before the load. Takes a pair of programs for each function, if all can have one. */
bool fentry_prepare(struct profile_bpf *bpf, const struct event *event,
		    const struct kprobe_targets *targets, const uint64_t *cookies);
bool fentry_attach(struct attachments *attachments, const struct event *event, struct error *err);

/* Whether this kernel lets any function be traced so, and its stacks keep their callers. */
bool fentry_try(struct error *err);
