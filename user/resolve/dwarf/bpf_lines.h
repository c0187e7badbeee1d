/* The source lines of BPF programs, copied from their BTF while they are loaded. */
#pragma once

#include "resolve/dwarf/source_frames.h"
#include "util/basics.h"

/* Of all programs together; the programs past it have none. */
#define BPF_LINES_MAX (4 * MIB)

/* All zeroes is an empty one. */
struct bpf_lines {
	VEC(struct bpf_program_lines *) programs;
	size_t row_count;
};

void bpf_lines_clear(struct bpf_lines *lines);

/* Keeps nothing of a program without lines. False means out of memory. */
bool bpf_lines_add(struct bpf_lines *lines, int program_fd);
/* Drops the programs that were unloaded already at the call before this one. */
void bpf_lines_age(struct bpf_lines *lines);

/* The line of `address`, in the JITed function that has `tag` and starts at `start`. */
bool bpf_lines_find(const struct bpf_lines *lines, const char *tag, uint64_t start,
		    uint64_t address, struct source_frame *frame);
