/*
 * The code that one PID has had mapped over time, through every exec and every process that has
 * had the PID. A fork copies nothing: the child refers to its parent's mappings as they were then.
 * Times are CLOCK_MONOTONIC. All zeroes is an empty address space.
 */
#pragma once

#include "resolve/segment_map.h"
#include "track/user/backings.h"

/* How long an exec can take, during which the thread still shows its old program's registers. */
#define EXEC_MAX_NS NS_PER_SECOND

struct user_mapping {
	uint64_t start, end, file_offset;
	struct backing *backing; /* NULL where we do not know what is there */
	dev_t device; /* as the kernel reported these two */
	uint64_t inode;
	bool is_inherited; /* generated code, in memory from before the process was forked */
};

typedef VEC(struct user_mapping) mapping_list;

struct address_space {
	struct segment_map map;
	time_list exec_times;
	time_list held_times; /* of stacks that are yet to be named; forgetting empties it */
	LIST_HEAD(, inheritance) heirs; /* the forks that refer to it */
};

struct time_span {
	uint64_t first_ns, last_ns;
};

/* Its heirs lose what they inherited. */
void address_space_clear(struct address_space *space);

/* These hold their own references to backings. False means out of memory. */
bool address_space_map(struct address_space *space, const struct user_mapping *mapping,
		       uint64_t time_ns);
bool address_space_exec(struct address_space *space, uint64_t time_ns);
/* Replaces all mappings with the parent's. Its generated code is `generated` in the child. */
bool address_space_inherit(struct address_space *child, struct address_space *parent,
			   struct backing *generated, uint64_t time_ns);
/* Changes from `time_ns` on were missed, so any address may now hold any code. */
bool address_space_lose_track(struct address_space *space, uint64_t time_ns);

void address_space_unmap_all(struct address_space *space, uint64_t time_ns);
/* Ends the mappings that lie wholly inside start..end. */
void address_space_unmap_within(struct address_space *space, uint64_t start, uint64_t end,
				uint64_t time_ns);
/* Keeps what its heirs and its held stacks refer to. */
void address_space_forget_before(struct address_space *space, uint64_t time_ns);

enum mapping_state {
	MAPPING_ABSENT,
	MAPPING_FOUND,
	MAPPING_UNKNOWN, /* there may have been one that we were not told of */
	MAPPING_REPLACED, /* the address changed hands within the span */
};

/* `mapping` means something only after MAPPING_FOUND. */
enum mapping_state address_space_find(const struct address_space *space, uint64_t address,
				      struct time_span span, struct user_mapping *mapping);
/* Fills an empty list with one moment's mappings: disjoint, sorted. False means out of memory. */
bool address_space_list(const struct address_space *space, uint64_t time_ns, mapping_list *list);

static inline uint64_t mapping_file_offset(const struct user_mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->file_offset;
}

/* Whether an address that both cover is the same code in both. */
bool mappings_agree(const struct user_mapping *a, const struct user_mapping *b);
