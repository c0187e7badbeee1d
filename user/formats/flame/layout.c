#include "formats/flame/layout.h"

#include "util/basics.h"

#define NO_FRAME UINT32_MAX

static double width_of(const struct flame_box *box, const struct named_profile *named)
{
	int profiles = (named->total > 0) + (named->baseline_total > 0);
	double percents = percent_of(box->value, named->total) +
			  percent_of(box->baseline, named->baseline_total);

	return profiles ? percents / 100 / profiles : 0;
}

static uint32_t frame_at(const struct named_stack *stack, uint32_t index)
{
	return index < stack->depth ? stack->frames[index] : NO_FRAME;
}

/* The parent's stacks, from `first` on, that continue in the same way. */
static struct flame_box child_at(const struct flame_box *parent, size_t first, double left,
				 const struct named_profile *named)
{
	const struct named_stack *stacks = named->stacks.items;
	uint32_t frame = frame_at(&stacks[first], parent->depth);
	struct flame_box child = {first, first, parent->depth + 1, .left = left};

	while (child.end_stack < parent->end_stack &&
	       frame_at(&stacks[child.end_stack], parent->depth) == frame) {
		child.value = add_saturating(child.value, stacks[child.end_stack].value);
		child.baseline = add_saturating(child.baseline, stacks[child.end_stack].baseline);
		child.end_stack++;
	}
	child.width = width_of(&child, named);
	return child;
}

static bool add_children(flame_boxes *boxes, struct flame_box parent,
			 const struct named_profile *named, double least_width)
{
	double left = parent.left;

	for (size_t next = parent.first_stack; next < parent.end_stack;) {
		struct flame_box child = child_at(&parent, next, left, named);
		bool ends_at_parent = named->stacks.items[next].depth == parent.depth;

		next = child.end_stack;
		if (ends_at_parent)
			continue;
		if (child.width >= least_width && !VEC_PUSH(boxes, child))
			return false;
		left += child.width;
	}
	return true;
}

bool flame_layout(flame_boxes *boxes, const struct named_profile *named, double least_width,
		  struct error *err)
{
	struct flame_box root = {
		.end_stack = named->stacks.count,
		.value = named->total,
		.baseline = named->baseline_total,
		.width = 1,
	};

	if (!VEC_PUSH(boxes, root))
		return error_no_memory(err);
	for (size_t i = 0; i < boxes->count; i++)
		if (!add_children(boxes, boxes->items[i], named, least_width))
			return error_no_memory(err);
	return true;
}

const struct named_frame *flame_box_frame(const struct flame_box *box,
					  const struct named_profile *named)
{
	if (!box->depth)
		return NULL;
	return &named->frames.items[named->stacks.items[box->first_stack].frames[box->depth - 1]];
}
