#include "cli/summary.h"

#include "cli/diagnostics.h"
#include "profile/description.h"
#include "profile/named.h"
#include "util/basics.h"

#define FEWEST_STACKS_TO_JUDGE 20

void summary_suggest_dwarf(const struct window *window)
{
	const struct user_stack_quality *stacks = &window->user_stacks;

	if (config_has_sampled_event(window->config) && !window->config->user_stack_bytes &&
	    stacks->taken >= FEWEST_STACKS_TO_JUDGE && stacks->cut_short * 2 > stacks->taken)
		say("%.0f%% of user stacks look cut short, as in code without frame pointers; try "
		    "--user-unwinder dwarf",
		    percent_of(stacks->cut_short, stacks->taken));
}

void summary_say(const struct profile *profile, const string_list *paths)
{
	struct description description = profile_describe(profile);
	double seconds = (double)profile->origin.duration_ns / (double)NS_PER_SECOND;
	const char *accounts = profile->accounts.seen ? description.accounts : "no events";
	char written[DESCRIPTION_SIZE] = "";

	VEC_FOR_EACH(path, paths) {
		size_t used = strlen(written);

		if (!equals(*path, "-"))
			snprintf(written + used, sizeof(written) - used, "%s%s",
				 used ? ", " : "; wrote ", *path);
	}
	say("%.1f s: %s%s", seconds, accounts, written);
}
