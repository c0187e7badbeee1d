/* What BPF and userspace share for -e lock-wait. */
#pragma once

#include <linux/types.h>

/* The flags of lock:contention_begin. A semaphore has none. */
enum lock_flags {
	LOCK_SPINS = 1,
	LOCK_FOR_READ = 2,
	LOCK_FOR_WRITE = 4,
	LOCK_REAL_TIME = 8,
	LOCK_PER_CPU = 16,
	LOCK_IS_MUTEX = 32,
};

/* The locks that are known by the struct that holds them. */
enum lock_container {
	LOCK_IN_UNKNOWN,
	LOCK_IN_MM,
	LOCK_IN_INODE,
	LOCK_IN_SIGHAND,
	LOCK_IN_RUN_QUEUE,
	LOCK_CONTAINERS,
};

/* A sample's leaf: the flags, the container, and enough of a global lock's address to tell which.
 */
#define LOCK_ADDRESS_MASK ((1ULL << 48) - 1)
#define LOCK_LEAF(flags, container, address) \
	(1ULL << 63 | (__u64)(container) << 56 | (__u64)(__u8)(flags) << 48 | \
	 ((address)&LOCK_ADDRESS_MASK))
#define LOCK_LEAF_FLAGS(leaf) ((__u8)((leaf) >> 48))
#define LOCK_LEAF_CONTAINER(leaf) ((leaf) >> 56 & 0x7f)

/* Where variables that have symbols lie: those of the core, and those of modules. */
#define VARIABLE_RANGES 2

/* A thread's waits are kept in one set of slots, which its ID chooses. */
#define LOCK_SLOTS_PER_SET 16
