/* Source: the program headers of /proc/kcore, or of a copy of its first bytes. */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/markers.h"

struct kcore_range {
	uint64_t start, end;
};

/* All zeroes is a kernel without one. */
struct kcore {
	VEC(struct kcore_range) ranges;
	uint64_t page_size;
	size_t header_bytes; /* all that this source reads of the file */
};

bool kcore_read(const char *path, struct kcore *kcore, struct error *err);
void kcore_clear(struct kcore *kcore);

/* The smallest range that holds `address`, or NULL. They nest, and may share a start. */
const struct kcore_range *kcore_range_at(const struct kcore *kcore, uint64_t address);

/*
 * Adds memory without names: the kernel's image, which is the range at the anchor; or, where no
 * anchor is known, every range.
 */
bool kcore_add_segments(const struct kcore *kcore, struct anchor anchor, code_segments *segments,
			struct error *err);
