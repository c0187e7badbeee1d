/*
 * Who owned an address, and when. Claims may overlap in space and in time; at any instant the
 * strongest claim on an address has it, and the weaker resumes where and when that one ends.
 * Adding and finding take logarithmic time. All zeroes is an empty map.
 */
#pragma once

#include "util/vec.h"

#include <stdint.h>

#define SEGMENT_FOREVER UINT64_MAX

/* The strongest has the highest priority; then the fewest bytes; then it was added last. */
struct claim {
	uint64_t start, end; /* `end` is the first address past it */
	uint64_t born, died; /* alive from `born` until just before `died` */
	uint64_t priority;
	void *payload;
};

struct segment_map {
	struct claim_node *root;
	uint64_t added;
	size_t count;
};

/* Takes the payload of a claim that leaves the map. May be NULL. */
typedef void claim_release_fn(void *payload);

void segment_map_clear(struct segment_map *map, claim_release_fn *release);

/* False means out of memory. */
bool segment_map_add(struct segment_map *map, const struct claim *claim);

/* Says whether a claim is meant. NULL means all of them. */
typedef bool claim_filter_fn(const struct claim *claim, const void *context);

/* Ends at `time` the whole of each claim that is alive then and has a byte in start..end. */
void segment_map_end(struct segment_map *map, uint64_t start, uint64_t end, uint64_t time,
		     claim_filter_fn *filter, const void *context);

/* Ends by `time` every claim that outlives it, anywhere; one that is born later never lived. */
void segment_map_cut(struct segment_map *map, uint64_t time, claim_filter_fn *filter,
		     const void *context);

/* Drops the claims that were dead by `time`. */
void segment_map_forget(struct segment_map *map, uint64_t time, claim_release_fn *release);

typedef VEC(uint64_t) time_list;

/* The same, but keeps those that were alive at one of the `needed` times, which it sorts. */
void segment_map_forget_except(struct segment_map *map, uint64_t time, time_list *needed,
			       claim_release_fn *release);

struct claim_match {
	const struct claim *claim; /* valid until it is dropped; NULL if none, or if ambiguous */
	bool ambiguous; /* the address changed hands */
};

/* The claim that had `address` all the way from `first` to `last`, both included. */
struct claim_match segment_map_find(const struct segment_map *map, uint64_t address, uint64_t first,
				    uint64_t last);

struct segment {
	uint64_t start, end;
	const struct claim *claim;
};

typedef VEC(struct segment) segment_list;

/* Fills an empty list with the map as of `time`: disjoint, sorted. False means out of memory. */
bool segment_map_flatten(const struct segment_map *map, uint64_t time, segment_list *segments);
