/* What tells samples apart besides their event and frames. label_list.h has the list. */
#pragma once

#include "shared/label_list.h"

#include <stdbool.h>
#include <stdint.h>

struct label_kind {
	const char *name;
	bool is_text; /* otherwise a number */
	bool is_frame; /* shown as "[NAME VALUE]", above the thread */
};

#define LABEL_KIND(id, name, type, ...) [LABEL_##id] = {#name, __VA_ARGS__},
static const struct label_kind label_kinds[LABEL_KINDS] = {
	{"comm", .is_text = true},
	{"container", .is_text = true, .is_frame = true},
	SPLIT_LABELS(LABEL_KIND)};

/* 0 is a label that is absent. Otherwise a text is its string_id, and a number is one more. */
typedef uint32_t label_value;

static inline label_value label_from_number(int32_t number)
{
	return (uint32_t)number + 1;
}

static inline int32_t label_number(label_value value)
{
	return (int32_t)(value - 1);
}
