/* The sleeps that no context switch tells of: those from before the run, and unfinished ones. */
#pragma once

#include "collect/programs.h"

/* How many sleeps to set room aside for, in case the kernel refuses task storage. */
uint32_t sleepers_spare_count(void);

/* Both do nothing unless off-CPU time is being counted. */
bool sleepers_find(struct profile_bpf *bpf, struct error *err);
bool sleepers_count(struct profile_bpf *bpf, struct error *err);
