/* What every BPF object here starts from. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* The stack helpers are for GPL-compatible programs only. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

/*
 * Every use of a type from vmlinux-h/ must be behind this. Without BTF its relocation is poisoned,
 * and the object loads only because the verifier never reaches it.
 */
const volatile bool kernel_has_btf = false;
