/* Tells the BPF filter which tasks to keep. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

typedef VEC(struct target_key) target_keys;

/* Before the load. */
bool targets_prepare(struct profile_bpf *bpf, const struct target_config *targets,
		     target_keys *keys, struct error *err);
/* After it. */
bool targets_fill(struct profile_bpf *bpf, const target_keys *keys, struct error *err);
