/* Follows the running kernel's code as it comes and goes, and names kernel stacks by it. */
#pragma once

#include "resolve/dwarf/bpf_lines.h"
#include "shared/unwinder_abi.h"
#include "track/code_watch.h"

struct kernel_code;

/* What kretprobes and the graph tracer put on a stack in place of a return address. */
extern const char *const return_trampoline_names[RETURN_TRAMPOLINES];

/* Fails, with the way out, where the kernel hides its addresses. */
struct kernel_code *kernel_code_open(const struct code_watch_setup *setup, struct error *err);
void kernel_code_close(struct kernel_code *code);

bool kernel_code_add_cpu(struct kernel_code *code, int cpu, struct error *err);
/* Readable when kernel_code_update() has work. That also runs before each batch of stacks. */
int kernel_code_fd(const struct kernel_code *code);
bool kernel_code_update(struct kernel_code *code, struct error *err);

/* Copies the lines of each BPF program, loaded now or later. That takes CAP_SYS_ADMIN. */
void kernel_code_keep_bpf_lines(struct kernel_code *code, struct bpf_lines *lines,
				const struct warnings *warnings);

/* Starts naming into another profile, and stores the kernel's anchor in it. */
void kernel_code_use_profile(struct kernel_code *code, struct profile *profile);
/* No stack from before `time_ns` will come any more, except those that are held. */
void kernel_code_forget_before(struct kernel_code *code, uint64_t time_ns, const held_stacks *held);

/*
 * One location per address, in the same order. A frame is a return address unless it is an exact
 * leaf, the instruction that an interrupt or exception entry above it stopped, or the target of a
 * retpoline. A return trampoline hides the real caller, and becomes [unknown].
 */
void kernel_code_name(struct kernel_code *code, const struct raw_stack *stack,
		      location_id *locations);
/* True for a return trampoline, if the kernel's unwinder gives the caller that it stands for. */
bool kernel_code_sees_through(const struct kernel_code *code, uint64_t return_address);

/* `_stext.._etext`. */
void kernel_code_core_text(const struct kernel_code *code, uint64_t *start, uint64_t *end);
/* The address of a section marker, such as `__start_orc_unwind`, or a core function; or 0. */
uint64_t kernel_code_marker(const struct kernel_code *code, const char *name);
