#include "profile/likeness.h"

#include "util/basics.h"

#include <stdarg.h>

#define CAUTION_SIZE 256
#define OPTIONS_SHOWN 80

static bool is_tally(const char *unit)
{
	return equals(unit, "samples") || equals(unit, "count");
}

/* Folded stacks, whose event has no name, go with any unit that only counts occurrences. */
static bool has_unit_of(const struct profile *profile, const struct profile *other,
			const struct profile_event *wanted)
{
	const char *wanted_unit = profile_string(other, wanted->unit);

	VEC_FOR_EACH(event, &profile->events) {
		const char *unit = profile_string(profile, event->unit);
		bool either_folded = !event->name || !wanted->name;

		if (equals(unit, wanted_unit) ||
		    (either_folded && is_tally(unit) && is_tally(wanted_unit)))
			return true;
	}
	return false;
}

/* The first of `profile`'s events whose unit `other` lacks, or NULL. */
static const struct profile_event *odd_event(const struct profile *profile,
					     const struct profile *other)
{
	VEC_FOR_EACH(event, &profile->events)
		if (!has_unit_of(other, profile, event))
			return event;
	return NULL;
}

static const char *event_name(const struct profile *profile, const struct profile_event *event)
{
	return event->name ? profile_string(profile, event->name) : "folded stacks";
}

static bool units_agree(const struct profile *a, const char *a_name, const struct profile *b,
			const char *b_name, struct error *err)
{
	const struct profile_event *of_a = odd_event(a, b), *of_b = odd_event(b, a);

	if ((!of_a && !of_b) || !a->events.count || !b->events.count)
		return true;
	of_a = of_a ? of_a : a->events.items;
	of_b = of_b ? of_b : b->events.items;
	return error_set(err,
			 "the units differ: %s has %s (%s), but %s has %s (%s); "
			 "report them apart, or pick an event with --event",
			 a_name, profile_string(a, of_a->unit), event_name(a, of_a), b_name,
			 profile_string(b, of_b->unit), event_name(b, of_b));
}

/* Warns of each difference once, however many files have it. */
PRINTF_LIKE(2) static void caution(const struct profile_pair *pair, const char *format, ...)
{
	char text[CAUTION_SIZE], whole[2 * CAUTION_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	snprintf(whole, sizeof(whole), "the %s profiles %s",
		 pair->is_comparison ? "compared" : "merged", text);
	if (profile_add_caution(pair->is_comparison ? pair->second : pair->first, whole))
		warnings_add(pair->warnings, "%s and %s %s", pair->first_name, pair->second_name,
			     text);
}

static bool has_unit(const struct profile *profile, const struct profile_event *event,
		     const char *unit)
{
	return equals(profile_string(profile, event->unit), unit);
}

/* Not perf's counters: each of their samples already weighs its period. */
static bool counts_ticks(const struct profile *profile, const struct profile_event *event)
{
	return has_unit(profile, event, "samples") && event->period &&
	       equals(profile_string(profile, event->period_unit), "nanoseconds");
}

static void ticks_to_time(struct profile *profile, struct profile_event *event)
{
	if (!counts_ticks(profile, event))
		return;

	uint64_t before = profile_weight(profile);
	__u64 *filtered = &profile->accounts.filtered_weight;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		uint64_t *weight = &profile->values.items[i].weight;

		if (&profile->events.items[profile_sample(profile, i)->event] != event)
			continue;
		*weight = scale_rounded(*weight, event->period, NS_PER_US);
		profile->out_of_memory |= !timeline_scale(&profile->timeline, i, *weight);
	}
	/* The share that was filtered out stays the same. */
	*filtered = before ? scale_rounded(*filtered, profile_weight(profile), before)
			   : scale_rounded(*filtered, event->period, NS_PER_US);
	profile->out_of_memory |= !cells_scale(&profile->timeline.left_out, *filtered);
	event->unit = profile_add_string(profile, "microseconds");
}

static void align_rates(const struct profile_pair *pair, struct profile_event *ours,
			struct profile_event *theirs)
{
	struct profile *a = pair->first, *b = pair->second;
	bool rates_differ = ours->period != theirs->period;
	bool both_samples = has_unit(a, ours, "samples") && has_unit(b, theirs, "samples");

	if (both_samples && !rates_differ)
		return;
	if (both_samples && pair->is_comparison && !pair->is_absolute) {
		caution(pair,
			"were sampled at different rates, so shares compare but counts do not");
		return;
	}
	if (both_samples && pair->is_shown_by_hits)
		warnings_add(pair->warnings, "with --value hits, the faster rate weighs more");
	if ((counts_ticks(a, ours) || has_unit(a, ours, "microseconds")) &&
	    (counts_ticks(b, theirs) || has_unit(b, theirs, "microseconds"))) {
		ticks_to_time(a, ours);
		ticks_to_time(b, theirs);
		if (both_samples)
			caution(pair,
				"were sampled at different rates, so samples became microseconds");
	} else if (both_samples) {
		caution(pair,
			"were sampled at different or unknown rates, so the faster weighs more");
	}
}

static void compare_options(const struct profile_pair *pair, string_id first, string_id second)
{
	const char *ours = profile_string(pair->first, first),
		   *theirs = profile_string(pair->second, second);

	/* A mixture has had its warning. */
	if (!equals(ours, theirs) && !equals(ours, PROFILE_MIXED_OPTIONS))
		caution(pair, "were recorded with different options (%.*s, against %.*s)",
			OPTIONS_SHOWN, *ours ? ours : "none stated", OPTIONS_SHOWN,
			*theirs ? theirs : "none stated");
}

static struct profile_event *event_named(struct profile *profile, const char *name)
{
	string_id wanted = profile_add_string(profile, name);

	VEC_FOR_EACH(event, &profile->events)
		if (event->name == wanted)
			return event;
	return NULL;
}

/* Folded stacks do not name their event, which may be any. Nor do some losses. */
static const char *event_missing_from(struct profile *other, const struct profile *profile)
{
	if (!other->events.count || event_named(other, ""))
		return NULL;
	VEC_FOR_EACH(event, &profile->events) {
		const char *name = profile_string(profile, event->name);

		if (*name && !equals(name, PROFILE_UNKNOWN) && !event_named(other, name))
			return name;
	}
	return NULL;
}

/* Leaves out process IDs and the command's name, which change from one run to the next. */
static void generalise_target(const char *target, char *kind, size_t size)
{
	size_t length = 0;

	for (const char *next = target;
	     *next && length + 1 < size && !starts_with(next, "command "); next++) {
		kind[length++] = *next;
		if (next - target >= 3 &&
		    (starts_with(next - 3, "pid ") || starts_with(next - 3, "tid ")))
			next += strspn(next + 1, "0123456789,");
	}
	kind[length] = '\0';
}

static void compare_origins(const struct profile_pair *pair)
{
	const struct profile_origin *a = &pair->first->origin, *b = &pair->second->origin;
	const char *ours = profile_string(pair->first, a->target),
		   *theirs = profile_string(pair->second, b->target);
	char our_kind[CAUTION_SIZE], their_kind[CAUTION_SIZE];

	generalise_target(ours, our_kind, sizeof(our_kind));
	generalise_target(theirs, their_kind, sizeof(their_kind));
	if (*ours && *theirs && !equals(our_kind, their_kind))
		caution(pair, "cover different targets (%.*s, against %.*s)", OPTIONS_SHOWN, ours,
			OPTIONS_SHOWN, theirs);
	/* Only our own recordings, which have accounts, say how stacks were taken. */
	if (pair->first->accounts.seen && pair->second->accounts.seen)
		compare_options(pair, a->stack_options, b->stack_options);
}

static void compare_events(const struct profile_pair *pair)
{
	struct profile *a = pair->first, *b = pair->second;
	const char *only_ours = event_missing_from(b, a), *only_theirs = event_missing_from(a, b);

	if (only_ours && only_theirs)
		caution(pair, "count different events (%s, against %s)", only_ours, only_theirs);
	else if (only_ours || only_theirs)
		caution(pair, "count different events (only one has %s)",
			only_ours ? only_ours : only_theirs);
	VEC_FOR_EACH(ours, &a->events) {
		const struct profile_event *theirs = event_named(b, profile_string(a, ours->name));

		if (theirs)
			compare_options(pair, ours->options, theirs->options);
	}
}

bool profile_pair_reconcile(const struct profile_pair *pair, struct error *err)
{
	VEC_FOR_EACH(ours, &pair->first->events) {
		struct profile_event *theirs =
			event_named(pair->second, profile_string(pair->first, ours->name));

		if (theirs)
			align_rates(pair, ours, theirs);
	}
	if (!units_agree(pair->first, pair->first_name, pair->second, pair->second_name, err))
		return false;
	compare_events(pair);
	compare_origins(pair);
	/* A merged profile's header gives the share that is left. */
	if (pair->is_comparison && !pair->may_be_filtered &&
	    !pair->first->accounts.filtered_weight != !pair->second->accounts.filtered_weight)
		caution(pair, "are not filtered alike: one was saved with only some of its stacks");
	return profile_check(pair->first, err) && profile_check(pair->second, err);
}
