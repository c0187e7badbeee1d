/* A sample's stack is a list of parts, each taken and named by itself. */
#pragma once

/* In the order in which they are shown, root first. */
enum stack_part {
	PART_USER,
	PART_KERNEL,
	STACK_PARTS,
};

/* Parts come in pairs, one pair for each thread. */
#define PART_IS_USER(part) ((part) % 2 == PART_USER)
