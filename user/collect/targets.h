/* Tells the BPF filter which tasks to keep. */
#pragma once

#include "collect/attachments.h"

typedef VEC(struct target_key) target_keys;

/* Before the load. */
bool targets_prepare(struct profile_bpf *bpf, const struct target_config *targets,
		     target_keys *keys, struct error *err);
/* After it: fills the filter, and follows a command's descendants. */
bool targets_attach(struct attachments *attachments, const target_keys *keys, struct error *err);
/* Raises a doubt if the kernel has skipped the programs that follow the command. */
void targets_review(struct attachments *attachments);

/* Whether a thread of --tid lives on under another ID, as after an exec. */
bool targets_thread_was_renumbered(const struct profile_bpf *bpf);
/* Whether the command started this process. It means nothing for a PID that is not in use. */
bool targets_has_descendant(const struct profile_bpf *bpf, pid_t pid);
