/*
 * The same programs for x86-64, reading the stack with plain loads. It is an object of its own
 * because one that names a kernel function cannot be loaded at all where the kernel has no BTF.
 */
#define DIRECT_LOADS
#include "profile.bpf.c" // NOLINT(bugprone-suspicious-include)
