/* Tells the BPF filter which tasks to keep. */
#pragma once

#include "collect/attachments.h"

typedef VEC(struct target_key) target_keys;

/* Before the load. */
bool targets_prepare(struct profile_bpf *bpf, const struct target_config *targets,
		     target_keys *keys, struct error *err);
/* After it: fills the filter, and follows a command's descendants. */
bool targets_attach(struct attachments *attachments, const target_keys *keys, struct error *err);
