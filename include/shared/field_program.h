/* --where, --weight and --split FIELD, compiled against the format of one event's record. */
#pragma once

#include <linux/types.h>

#define FIELD_MAX_TESTS 32
#define FIELD_MAX_SPLITS 4
#define FIELD_MAX_PAGED 7
#define FIELD_MAX_STRING 255
#define USDT_MAX_ARGUMENTS 12
/* Room for all of a program's strings, each padded with one to eight NULs. */
#define FIELD_TEXT_WORDS 128

/* Where a test leads, other than to a later test. */
#define FIELD_ACCEPT FIELD_MAX_TESTS
#define FIELD_REJECT (FIELD_MAX_TESTS + 1)

/* 32-bit programs number their system calls differently, so theirs get this bit. */
#define FIELD_32_BIT_SYSCALL (1ULL << 32)

enum field_source {
	FIELD_NONE,
	FIELD_INTEGER,
	FIELD_CURRENT_TID,
	FIELD_SYSCALL_NUMBER, /* an integer, perhaps with FIELD_32_BIT_SYSCALL */
	/* The rest are strings. */
	FIELD_CHAR_ARRAY,
	FIELD_DATA_LOC, /* 16 bits of length above 16 of offset from the record's start */
	FIELD_REL_LOC, /* the same, but from the field's end */
	FIELD_KERNEL_POINTER,
	FIELD_USER_POINTER,
};

struct field_place {
	__u16 offset;
	__u16 size;
	__u8 source;
	__u8 is_signed;
};

struct field_test {
	struct field_place place;
	__u8 next[2]; /* if it fails, and if it holds */
	union {
		/* Holds if (value & mask) - low <= span. Wrapping makes that any sign's range. */
		struct {
			__u64 mask, low, span;
		} range;
		struct {
			__u16 first_word; /* in the program's `text` */
			__u8 length;
			__u8 is_prefix;
		} string;
	};
};

struct field_split {
	struct field_place place;
	__u16 has_errors; /* small negative values are errnos */
};

struct field_program {
	__u64 unreadable; /* raised by BPF for each string whose page was not in memory */
	__u32 unreadable_arguments; /* likewise, for each hit that lacked one of `needed_words` */
	__u32 needed_words; /* a bit for each 8 bytes of the record that --where or --weight reads
			     */
	struct field_place weight;
	__u8 test_count, reads_strings;
	__u16 paged_count, paged[FIELD_MAX_PAGED]; /* offsets of the pointers to user strings */
	struct field_split splits[FIELD_MAX_SPLITS];
	struct field_test tests[FIELD_MAX_TESTS];
	__u64 text[FIELD_TEXT_WORDS];
};

_Static_assert(sizeof(struct field_program) == 2120, "shared with BPF");
