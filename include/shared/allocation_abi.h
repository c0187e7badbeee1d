/* The store in which -e kmem-live keeps each outstanding allocation, by address. */
#pragma once

#include <linux/types.h>

#define ALLOCATIONS_PER_SET 7
/* In place of an address, while a slot's details are being written. */
#define ALLOCATION_CLAIMED 1

/* One cache line, which is all that most frees read. */
struct address_set {
	__u64 addresses[ALLOCATIONS_PER_SET]; /* 0 for a free slot */
	__u64 has_spilled; /* an address has found this set full, and gone on to the next */
};

/* In a second array, by the number of the set and the slot. */
struct allocation {
	__u64 record_id; /* of the record that has its stack */
	__u32 bytes;
	__u32 turn; /* the value of `active_half` when that record was stored */
};
