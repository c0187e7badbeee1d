/* The sleeps that no context switch tells of: those from before the run, and unfinished ones. */
#pragma once

#include "collect/programs.h"

/* Both do nothing unless off-CPU time is being counted. */
bool sleepers_find(struct profile_bpf *bpf, struct error *err);
bool sleepers_count(struct profile_bpf *bpf, struct error *err);
