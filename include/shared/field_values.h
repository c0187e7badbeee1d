/*
 * The values of --split FIELD. BPF gives each distinct one a short code, so that a sample's key has
 * room for those of all fields in one word, and keeps the value in a table that userspace maps.
 */
#pragma once

#include <linux/types.h>

#define SPLIT_MAX_VALUES 1000
#define SPLIT_MAX_STRING 128

/* Each field has two tables, and uses the one that the lowest bit of the epoch chooses. */
#define SPLIT_TABLE(field, epoch) (2 * (field) + (epoch) % 2)
#define SPLIT_SLOTS 2048

/* Lower codes are slots of a table. */
enum split_code {
	CODE_OF_OTHER = SPLIT_SLOTS,
	CODE_OF_NULL,
	CODE_OF_UNREADABLE,
	CODE_OF_UNKNOWN,
	/* Plus the errno. A flood of other values must not hide a failure. */
	CODE_OF_ERRNO = 4096,
};

#define LARGEST_ERRNO 4095

/* The word has the first field's code in its lowest bits, and the epoch, never 0, at the top. */
#define SPLIT_CODE_BITS 13
#define SPLIT_EPOCH_SHIFT 52
#define SPLIT_LAST_EPOCH 4094

struct split_slot {
	__u64 hash; /* 0 while it is free */
	__u64 is_written;
	/* A number; or a string, of which one byte past the limit shows that it goes on. */
	__u64 words[SPLIT_MAX_STRING / 8 + 1];
};
