/* Keeps only the kernel's or only the user's frames of a saved profile, as -K and -U record them.
 */
#pragma once

#include "profile/profile.h"

enum stack_half {
	BOTH_HALVES,
	KERNEL_HALF,
	USER_HALF,
};

/* Refuses a profile that cannot give that half, and adds the option to its title. */
bool halves_prepare(struct profile *profile, enum stack_half half, const char *name,
		    struct error *err);

/* A new profile with the same weights. `whole` gains stacks that no sample uses. */
struct profile *halves_keep(struct profile *whole, enum stack_half half, struct error *err);
