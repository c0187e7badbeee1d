/* What bpf/events/calls/ and user/events/calls/ share. */
#pragma once

#include <linux/types.h>

#define CALL_ARGUMENTS 6
/* Of one event's calls in one thread. The kernel has the same limit for user functions. */
#define DEEPEST_CALL 64
#define CALL_SLOTS_PER_SET 16
/* Each function that is traced by fentry and fexit needs a pair of programs. */
#define FENTRY_FUNCTIONS 8

/* A thread has a list of open calls for each event. System calls do not nest, and so share. */
enum call_list {
	LIST_OF_SYSCALLS,
	LIST_OF_CHOOSING_SYSCALLS,
	SYSCALL_LISTS,
	CALL_LISTS = 64,
};

/* The record that --where, --weight and --split read. */
struct call_fields {
	__u64 arguments[CALL_ARGUMENTS];
	__u64 ret, duration_us;
};

enum site_flags {
	SITE_IS_TRACED = 1, /* so that no cookie is 0 */
	SITE_ONLY_CHOOSES = 2, /* see EVENT_CHOOSES */
	SITE_IS_WEIGHED = 4, /* by a field, and not by time */
	SITE_HAS_WHERE = 8,
	SITE_WHERE_READS_DURATION = 0x10,
	SITE_WHERE_READS_RET = 0x20,
	SITE_VALUES_ARE_LATE = 0x40, /* --split or --weight reads one of those two */
	SITE_RET_IS_SIGNED = 0x80,
};

/* A system call or a function, as one event traces it. */
union call_site {
	__u64 cookie;
	struct {
		__u16 event;
		__u16 function; /* its number within the event */
		__u8 list, flags;
		__u8 user_strings; /* a bit for each argument that is read as one */
		__u8 ret_unused_bits; /* the functions of a glob return different types */
	};
};

struct fentry_function {
	__u64 cookie; /* 0 while its programs are free */
	__u64 address;
};

struct syscall_sites {
	union call_site in_list[SYSCALL_LISTS];
};
