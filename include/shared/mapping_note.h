/* What bpf/mapping_watch.bpf.c reports of the current thread, where perf has no record. */
#pragma once

#include <linux/types.h>

enum mapping_note_kind {
	/* The process that the thread has just made shares its memory. Only `kind` is sent. */
	NOTE_SHARED_MEMORY,
	/* mremap() has moved, grown or split an executable mapping, which is now as described. */
	NOTE_REMAPPED_FILE,
	NOTE_REMAPPED_MEMORY,
};

struct mapping_note {
	__u32 kind;
	__u32 device; /* in the kernel's own encoding */
	__u64 inode;
	__u64 start, end, page_offset;
	char name[16]; /* of memory that the kernel provides, such as "[vdso]" */
};
