/*
 * The code that one pid has had mapped over time, through every exec and every process that has
 * had the pid. Times are CLOCK_MONOTONIC. All zeroes is an empty one.
 */
#pragma once

#include "resolve/segment_map.h"
#include "track/user/backings.h"

struct user_mapping {
	uint64_t start, end, file_offset;
	struct backing *backing;
};

struct address_space {
	struct segment_map map;
	VEC(uint64_t) exec_times;
};

struct time_span {
	uint64_t first_ns, last_ns;
};

void address_space_clear(struct address_space *space);

/* These hold their own references to backings. False means out of memory. */
bool address_space_map(struct address_space *space, const struct user_mapping *mapping,
		       uint64_t time_ns);
bool address_space_exec(struct address_space *space, uint64_t time_ns);

void address_space_unmap_all(struct address_space *space, uint64_t time_ns);
/* Ends the mappings that lie wholly inside start..end. */
void address_space_unmap_within(struct address_space *space, uint64_t start, uint64_t end,
				uint64_t time_ns);
void address_space_forget_before(struct address_space *space, uint64_t time_ns);

/* The mapping of a claim in `map`. */
const struct user_mapping *claimed_mapping(const struct claim *claim);

/* NULL if there was none, or more than one; `ambiguous` says which. */
const struct user_mapping *address_space_find(const struct address_space *space, uint64_t address,
					      struct time_span span, bool *ambiguous);

static inline uint64_t mapping_file_offset(const struct user_mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->file_offset;
}

/* Whether an address that both cover is the same code in both. */
bool mappings_agree(const struct user_mapping *a, const struct user_mapping *b);
