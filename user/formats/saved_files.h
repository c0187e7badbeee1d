/*
 * The files that make up one profile, each cut to the range of --from and --to as it is read. So a
 * few minutes of a day's files take only the memory of those minutes.
 */
#pragma once

#include "formats/format.h"
#include "profile/cut.h"
#include "profile/time_range.h"

/* Set the first four members, and zero the rest. */
struct saved_files {
	char *const *paths; /* "-" is standard input */
	size_t count;
	const struct read_options *reading;
	const struct time_range *range;

	struct surveyed_file *surveyed; /* by path; NULL if there is no range */
	struct unix_span recorded, wanted;
	struct cut_outcome outcome;
};

/* As messages call it. */
const char *saved_file_name(const char *path);

/* Finds what times the range stands for, which depends on all of the files. */
bool saved_files_survey(struct saved_files *files, struct error *err);
/* Once for each. `*profile` is NULL if none of it is in the range. */
bool saved_files_take(struct saved_files *files, size_t index, const char *preferred_type,
		      struct profile **profile, struct error *err);
/* After the last: fails if the range had nothing, and warns where it could not be kept to. */
bool saved_files_review(const struct saved_files *files, struct error *err);
void saved_files_clear(struct saved_files *files);
