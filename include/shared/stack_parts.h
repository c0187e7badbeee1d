/* A sample's stack is a list of parts, each taken and named by itself. */
#pragma once

/* In the order in which they are shown, root first. */
enum stack_part {
	PART_USER,
	PART_KERNEL,
	PART_CAUSE, /* of a wait; only markers, such as [run queue], or [woken by] and a name */
	PART_WAKER_USER,
	PART_WAKER_KERNEL,
	STACK_PARTS,
};

/* BPF takes one thread's parts at a time. A waker's come to userspace as a sample of their own. */
#define THREAD_PARTS (PART_KERNEL + 1)
#define PART_IS_USER(part) ((part) == PART_USER || (part) == PART_WAKER_USER)
