/* Turns a user stack's addresses into a profile's locations. */
#pragma once

#include "track/code_watch.h"
#include "track/user/late_names.h"

/* A prime, since instructions are aligned. */
#define RECENT_LOCATIONS 2039

struct recent_location {
	uint64_t address, file_offset, backing_serial;
	location_id id;
	bool is_return;
};

struct frame_namer {
	struct profile *profile;
	bool keeps_backings;
	VEC(struct backing *) backing_of_mapping; /* by mapping_id, if it keeps them */
	late_names late;
	/* With DWARF, every sample is named, and most of its frames were in the one before. */
	struct recent_location recent[RECENT_LOCATIONS];
};

/* NULL only lets go of what was kept. */
void frame_namer_use_profile(struct frame_namer *namer, struct profile *profile);

/* As user_code_name(). */
size_t frame_namer_name(struct frame_namer *namer, const struct address_space *space,
			const struct raw_stack *stack, location_id *locations, bool *cut_short);
