/*
 * Runtimes write their jitdump through a buffer, so the record of a function can reach the file
 * long after it first ran. Frames that such a record could concern are looked up once more, when
 * their window ends.
 */
#pragma once

#include "profile/profile.h"
#include "track/user/generated_names.h"

struct late_name {
	struct backing *backing; /* NULL unless the name may change */
	struct time_span span;
	uint64_t hits;
	bool is_inherited;
	bool is_shared; /* with frames whose name is certain, or of another process */
};

typedef VEC(struct late_name) late_names; /* by location_id */

/* For every frame of generated code. False means out of memory. */
bool late_names_note(late_names *names, location_id id, const struct user_mapping *mapping,
		     struct time_span span, bool may_change);
/* For every stack, so that the count of frames without a name can be put right. */
void late_names_count(late_names *names, const location_id *locations, size_t depth, uint64_t hits);
/* Nothing may be added to the profile after this. Gives how many such frames still lack a name. */
uint64_t late_names_apply(const late_names *names, struct profile *profile);
void late_names_clear(late_names *names);
