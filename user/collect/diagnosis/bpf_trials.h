/* Asks the kernel what it can do, with programs that do nothing. */
#pragma once

#include <bpf/bpf.h>
#include <stdbool.h>

/* A loaded program, or -1 and errno. `attach_type` is 0 for the types that have none. */
int bpf_trial_load(enum bpf_prog_type type, enum bpf_attach_type attach_type);

/* Attaches and detaches. On failure errno is ENOENT if there is no such tracepoint. */
bool bpf_trial_raw_tracepoint(const char *name);

/* Whether a program may call this helper. On failure errno is EINVAL if it is not offered. */
bool bpf_trial_helper(enum bpf_func_id helper);

bool bpf_trial_sleeping(enum bpf_prog_type type);

/* True if the kernel leaves new programs to its interpreter. */
bool bpf_trial_is_interpreted(void);
