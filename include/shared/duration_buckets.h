/*
 * The histogram of durations. Each doubling from 256 ns has four buckets, so a bucket's end is at
 * most a quarter above its start. The last starts at 8 minutes, and has no end. Stored profiles
 * hold bucket numbers, so none may change.
 */
#pragma once

#include <linux/types.h>

#define DURATION_BUCKETS 128
/* The narrowest bucket is 64 ns wide. */
#define DURATION_UNIT_BITS 6
#define BUCKETS_PER_DOUBLING 4

/* Without branches, each of which would double the verifier's work. */
static inline __attribute__((always_inline)) __u64 bit_length(__u64 number)
{
	number |= number >> 1;
	number |= number >> 2;
	number |= number >> 4;
	number |= number >> 8;
	number |= number >> 16;
	return __builtin_popcountll(number | number >> 32);
}

static inline __attribute__((always_inline)) __u64 duration_bucket(__u64 ns)
{
	__u64 units = ns >> DURATION_UNIT_BITS;
	__u64 doublings = bit_length(units / BUCKETS_PER_DOUBLING / 2);
	__u64 bucket = doublings * BUCKETS_PER_DOUBLING + (units >> doublings);

	return bucket < DURATION_BUCKETS ? bucket : DURATION_BUCKETS - 1;
}

static inline __u64 duration_bucket_start(__u32 bucket)
{
	__u32 doublings = bucket < BUCKETS_PER_DOUBLING ? 0 : bucket / BUCKETS_PER_DOUBLING - 1;

	return (__u64)(bucket - doublings * BUCKETS_PER_DOUBLING)
	       << (doublings + DURATION_UNIT_BITS);
}
