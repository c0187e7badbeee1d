/* Chooses how kernel stacks are unwound. */
#pragma once

#include "collect/config.h"
#include "collect/kernel_code.h"
#include "collect/programs.h"

/* Before the load. */
bool kernel_unwinder_prepare(struct profile_bpf *bpf, const struct collect_config *config,
			     const struct kernel_code *code, struct error *err);
