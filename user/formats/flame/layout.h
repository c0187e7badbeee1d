/* Where the boxes of a static flame graph go. */
#pragma once

#include "profile/named.h"

/* A run of neighbouring stacks that agree in their first `depth` frames. */
struct flame_box {
	size_t first_stack, end_stack;
	uint32_t depth; /* 0 for the box of the whole profile */
	uint64_t value, baseline;
	double left, width; /* as shares of the graph's width */
};

typedef VEC(struct flame_box) flame_boxes;

/*
 * Adds the boxes that are at least `least_width` wide, a row at a time from the root. In a
 * comparison a box is as wide as the mean of its two shares, so that what is gone still shows.
 */
bool flame_layout(flame_boxes *boxes, const struct named_profile *named, double least_width,
		  struct error *err);

/* NULL for the box of the whole profile. */
const struct named_frame *flame_box_frame(const struct flame_box *box,
					  const struct named_profile *named);
