/* Turns a profile's locations and labels into the distinct frames of a named profile. */
#pragma once

#include "profile/named.h"

enum frame_identity {
	IDENTITY_WITH_OWNER,
	IDENTITY_WITHOUT_OWNER, /* a thread is still not the function of the same name */
	IDENTITY_NAME_ONLY,
};

typedef VEC(uint32_t) frame_list;

/* Set the first three fields, and zero the rest. Frames point into `names`. */
struct frame_table {
	struct named_profile *named;
	struct naming naming;
	enum frame_identity identity;
	struct intern names, keys;
};

void frame_table_clear(struct frame_table *table);

/* The table's own printable copy of the text, or NULL if memory ran out. */
PRINTF_LIKE(2) const char *frame_table_keep(struct frame_table *table, const char *format, ...);

/* Each of these appends frames to `list`, root first. False means out of memory. */
bool frame_table_add_location(struct frame_table *table, const struct profile *profile,
			      location_id id, frame_list *list);
bool frame_table_add_labels(struct frame_table *table, const struct profile *profile,
			    const struct profile_sample *sample, bool with_event, frame_list *list);
