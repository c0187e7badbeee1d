/* Opens our BPF objects so that they load with or without kernel BTF. */
#pragma once

#include "util/error.h"

#include <bpf/libbpf.h>

bool kernel_has_btf(void);
/* A quick way to rule out a load that needs a kernel function of this name. */
bool kernel_btf_mentions(const char *name);
/* Whether a struct, or one that it holds, has a member of this name. False without BTF. */
bool kernel_struct_mentions(const char *struct_name, const char *member);
/* False if $KPROBE_PROF_WITHOUT names it, to take the path of kernels that lack it. */
bool feature_is_allowed(const char *feature);

/* For NAME_bpf__open_opts(). Copy kernel_has_btf() into the object's rodata before loading. */
const struct bpf_object_open_opts *bpf_loading_options(void);

/* For those who call libbpf without these options. */
void bpf_loading_silence(void);
/* libbpf and the verifier are silent until this is called. */
void bpf_loading_log_to(const struct warnings *log);

/* How often the kernel skipped it because one was under way on that CPU; 0 if it does not say. */
__u64 program_misses(const struct bpf_program *program);
