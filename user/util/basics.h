/* Arithmetic, string and clock one-liners. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines `name`, a qsort() comparison of two `type` by one member. */
#define DEFINE_ORDER(name, type, member) \
	static int name(const void *a, const void *b) \
	{ \
		return COMPARE(((const type *)a)->member, ((const type *)b)->member); \
	}

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* `number` times a fraction, stopping at UINT64_MAX. */
static inline uint64_t scale_rounded(uint64_t number, uint64_t numerator, uint64_t denominator)
{
	unsigned __int128 result =
		((unsigned __int128)number * numerator + denominator / 2) / denominator;

	return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}

static inline bool equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && equals(text + length - wanted, suffix);
}

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/*
 * CLOCK_MONOTONIC is the kernel's own, as in the times that BPF and perf give: the offset of a time
 * namespace is taken off. Other clocks are as this process and its /proc see them.
 */
uint64_t clock_ns(clockid_t clock);
/* How far CLOCK_MONOTONIC is ahead of the kernel's, for the process of that folder in /proc. */
uint64_t clock_offset_ns(const char *folder);

static inline uint64_t unix_time_of(uint64_t monotonic_ns)
{
	return monotonic_ns - clock_ns(CLOCK_MONOTONIC) + clock_ns(CLOCK_REALTIME);
}

/* A time from clock_ns(CLOCK_MONOTONIC), for a system call that takes an absolute one. */
struct timespec clock_deadline(uint64_t time_ns);
