#include "cli/summary.h"

#include "cli/diagnostics.h"
#include "profile/description.h"
#include "profile/named.h"
#include "util/basics.h"

/* A few late ticks are usual in a virtual machine. */
#define LATE_PERCENT_WORTH_A_WARNING 5
/* Unowned drops are from the whole machine, so a few say little about the target. */
#define FEWEST_UNOWNED_WORTH_A_WARNING 10
#define FEWEST_STACKS_TO_JUDGE 20

static const struct {
	const char *reason, *advice;
} remedies[] = {
	{LOST_MAPS_FULL, "the stack maps filled before we could read them; raise --map-size"},
	{LOST_SNAPSHOTS_FULL,
	 "DWARF unwinding fell behind; lower --frequency or --user-stack-size, or name a target"},
	{LOST_NESTING,
	 "they fired while a BPF program was under way on the same CPU; fewer events "
	 "at once and no other tracer leave only those where an event interrupts itself"},
	{LOST_DROPPED, "the kernel skips samples inside BPF programs and when it throttles; lower "
		       "--frequency, or stop other tracers"},
	{LOST_NO_MEMORY, "the kernel had no memory for a sleeping thread's stack; name a target"},
	{LOST_STALLED, "they were stored behind the event of a BPF program that did not finish"},
	{LOST_FAILURE, "they could not be read from the kernel; the error says why"},
	{LOST_UNREADABLE, "the kernel gave no stack for them; trace fewer events at once"},
};

static const char *advice_for(const char *reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (equals(reason, remedies[i].reason))
			return remedies[i].advice;
	return "see docs/troubleshooting.md";
}

void summary_warn(const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;

	VEC_FOR_EACH(loss, &accounts->losses) {
		const char *reason = profile_string(profile, loss->reason);

		warnings_add(&stderr_warnings, "lost %s of %s events (%s): %s",
			     grouped(loss->events).text, grouped(accounts->seen).text, reason,
			     advice_for(reason));
	}
	if (accounts->truncated)
		warnings_add(&stderr_warnings,
			     "%s stacks lost their outermost frames, and show " PROFILE_TRUNCATED
			     "; for deeper user stacks use --user-unwinder dwarf with a larger "
			     "--user-stack-size",
			     grouped(accounts->truncated).text);
	if (accounts->unowned_drops >= FEWEST_UNOWNED_WORTH_A_WARNING &&
	    accounts->unowned_drops > accounts->seen / 100)
		warnings_add(&stderr_warnings,
			     "the kernel dropped %s samples that may have been the target's; stop "
			     "other tracers, or profile the whole machine to count them as lost",
			     grouped(accounts->unowned_drops).text);
	if (accounts->late_ticks * 100 >
	    MAX(accounts->seen, FEWEST_STACKS_TO_JUDGE) * LATE_PERCENT_WORTH_A_WARNING)
		warnings_add(&stderr_warnings,
			     "%s clock ticks never fired: the hypervisor held the CPU, or "
			     "interrupts were off; a lower --frequency misses fewer",
			     grouped(accounts->late_ticks).text);
}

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
