/* What headers and the summary say about a profile, as printable text. */
#pragma once

#include "profile/measures.h"

#define DESCRIPTION_SIZE 1024

/* A line is empty where the profile does not say, as with folded stacks. */
struct description {
	char subject[DESCRIPTION_SIZE]; /* "cpu at 99 Hz on the whole machine for 10.00 s" */
	char origin[DESCRIPTION_SIZE]; /* "db1, Linux 6.1.0, 2026-01-31 12:00:00 UTC" */
	/* "1,980 events, 3 lost (map full: 3); 2 of 24,100 frames unnamed", and any cautions */
	char accounts[DESCRIPTION_SIZE];
	bool has_gaps; /* the accounts show something lost, truncated, late, unknown or mixed */
};

struct description profile_describe(const struct profile *profile);
/* Says what is missing from a profile, and what to change. */
void profile_warn_of_gaps(const struct profile *profile, const struct warnings *warnings);
/* One line: the accounts, the totals, and the files among `paths` that the profile went to. */
void profile_summarise(const struct profile *profile, const string_list *paths,
		       const struct warnings *notes);
/* How the total changed, for each of the first measures. */
void profile_summarise_change(const struct profile *profile, const struct profile *baseline,
			      struct measuring how, const struct warnings *notes);
