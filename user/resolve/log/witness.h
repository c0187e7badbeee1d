/*
 * Holds a log against the kernel that is to decode it. The sizes of its functions show whether that
 * is the same build, and its addresses show where KASLR had put it.
 */
#pragma once

#include "resolve/log/kernel_lines.h"
#include "resolve/log/log_line.h"

/* A place's names, as strings. */
struct place_names {
	char function[512], owner[64], build_id[sizeof(struct build_id)];
};

/* False if one is longer than the kernel allows. */
bool place_names_of(const struct log_place *place, struct place_names *names);

/* What the log has shown of the boot that it is from. */
struct boot_layout {
	bool is_known;
	uint64_t slide; /* of the log's kernel from the resolver's */
	bool modules_moved; /* so the resolver cannot name their addresses */
};

/* Set the first three, and zero the rest. */
struct witness {
	const struct kpr_resolver *resolver;
	struct kernel_lines *lines; /* or NULL */
	const struct warnings *warnings;

	struct boot_layout boot;
	struct intern owners;
	VEC(struct function_sizes) sizes; /* by owner, as the resolver has them */
};

/* Fails if the line is from another build. */
bool witness_hear(struct witness *witness, const struct log_line *line, struct error *err);
void witness_clear(struct witness *witness);
