#include "profile/measures.h"

#include "util/basics.h"
#include "util/text.h"

#include <math.h>

#define MIXED_UNIT "events"
#define FEW_MEASURES 4
#define EVENTS_NAMED 3
/* Runs of one --duration differ by less. */
#define SAME_DURATION 0.02
#define SMALLEST_PERCENT 0.05

static size_t named_events(const struct profile *profile)
{
	size_t count = 0;

	VEC_FOR_EACH(event, &profile->events)
		count += event->name != 0;
	return count;
}

bool stacks_name_event(const struct profile *profile)
{
	return named_events(profile) > 1;
}

bool has_bare_names(const struct profile *profile)
{
	return named_events(profile) < profile->events.count;
}

/* Each of these counts a system call once, whichever call it is. */
static const char *syscall_prefix_of(const char *event)
{
	static const char *const prefixes[] = {"syscall:", "syscalls:sys_enter_",
					       "syscalls:sys_exit_"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(event, prefixes[i]))
			return prefixes[i];
	return NULL;
}

bool is_syscall_event(const char *event)
{
	return syscall_prefix_of(event);
}

bool is_call_event(const char *event)
{
	return starts_with(event, "syscall:") || starts_with(event, "call:");
}

/* Events of one unit add up if this is equal too. */
static const char *family_of(const char *event, const char *unit)
{
	struct unit_kind kind = unit_kind_of(unit);

	if (kind.is_tally)
		return syscall_prefix_of(event) ?: event;
	/* The time in a call is also time on or off a CPU, so a sum would have it twice. */
	return kind.scale == SCALE_TIME && is_call_event(event) ? "call:" : "";
}

bool events_add_up(const struct profile *profile, const struct profile_event *a,
		   const struct profile_event *b)
{
	const char *unit = profile_string(profile, a->unit);

	return a->unit == b->unit && equals(family_of(profile_string(profile, a->name), unit),
					    family_of(profile_string(profile, b->name), unit));
}

bool profile_has_one_measure(const struct profile *profile)
{
	if (!stacks_name_event(profile) || has_bare_names(profile))
		return true;
	VEC_FOR_EACH(event, &profile->events)
		if (!events_add_up(profile, event, profile->events.items))
			return false;
	return true;
}

struct finder {
	struct measures *measures;
	struct measuring how;
	bool keeps_apart; /* only stacks that start with their event can be */
	struct intern words, keys, events;
	VEC(size_t) event_counts;
};

static uint64_t cpu_ns_of(const struct profile *profile, const struct profile_event *event,
			  const char *unit)
{
	if (!equals(profile_string(profile, event->name), "cpu"))
		return 0;
	if (!equals(unit, "samples"))
		return unit_kind_of(unit).ns;
	return equals(profile_string(profile, event->period_unit), "nanoseconds") ? event->period
										  : 0;
}

static void add_name(struct measure *measure, const char *name, size_t earlier)
{
	if (*name && earlier <= EVENTS_NAMED)
		TEXT_APPEND(measure->name, " + ", "%s", earlier < EVENTS_NAMED ? name : "others");
	text_make_printable(measure->name);
}

/* Its place in the list, which may be the next. All the units that only count are alike. */
static uint32_t find_measure(struct finder *finder, const char *event, const char *unit)
{
	const char *family = family_of(event, unit);
	const char *kind = unit_kind_of(unit).is_tally ? UNIT_HITS : unit;
	const uint32_t key[] = {intern_add(&finder->words, family, strlen(family)),
				intern_add(&finder->words, kind, strlen(kind))};

	if (key[0] == INTERN_NONE || key[1] == INTERN_NONE)
		return INTERN_NONE;
	return intern_add(&finder->keys, key, sizeof(key));
}

static bool add_event(struct finder *finder, const struct profile *profile,
		      const struct profile_event *event, bool is_baseline, uint32_t *index)
{
	const char *name = profile_string(profile, event->name);
	const char *unit = finder->how.by_hits ? UNIT_HITS : profile_string(profile, event->unit);
	uint32_t known_events = intern_count(&finder->events);
	uint32_t number = intern_add(&finder->events, name, strlen(name));

	*index = finder->keeps_apart ? find_measure(finder, name, unit)
				     : intern_add(&finder->keys, "", 0);
	if (*index == INTERN_NONE || number == INTERN_NONE ||
	    (*index == finder->measures->list.count &&
	     !(VEC_PUSH(&finder->measures->list, (struct measure){0}) &&
	       VEC_PUSH(&finder->event_counts, 0))))
		return false;

	struct measure *measure = &finder->measures->list.items[*index];
	size_t *events = &finder->event_counts.items[*index];

	measure->is_level |= event->is_level;
	if (!*events)
		TEXT_APPEND(measure->unit, "", "%s", unit);
	else if (!is_baseline && strncmp(measure->unit, unit, UNIT_SIZE - 1) != 0)
		strcpy(measure->unit, MIXED_UNIT);
	if (number == known_events || !*events)
		add_name(measure, name, (*events)++);
	*(is_baseline ? &measure->baseline_cpu_ns : &measure->cpu_ns) =
		*events == 1 ? cpu_ns_of(profile, event, unit) : 0;
	return true;
}

static bool add_profile(struct finder *finder, const struct profile *profile, bool is_baseline,
			uint32_t **of_event)
{
	*of_event = calloc(profile->events.count + 1, sizeof(**of_event));
	if (!*of_event)
		return false;
	for (size_t i = 0; i < profile->events.count; i++)
		if (!add_event(finder, profile, &profile->events.items[i], is_baseline,
			       &(*of_event)[i]))
			return false;
	for (uint32_t i = 0; profile->events.count && i < profile_sample_count(profile); i++) {
		struct sample_values values = profile_values(profile, i);
		struct measure *measure =
			&finder->measures->list
				 .items[(*of_event)[profile_sample(profile, i)->event]];
		uint64_t *total = is_baseline ? &measure->baseline_total : &measure->total;

		*total = add_saturating(*total, finder->how.by_hits ? values.hits : values.weight);
	}
	return true;
}

static int largest_first(const void *left, const void *right)
{
	const struct measure *a = left, *b = right;
	int order = COMPARE(MAX(b->total, b->baseline_total), MAX(a->total, a->baseline_total));

	return order ? order : strcmp(a->name, b->name);
}

/* A glob can match hundreds of events, of which few occur. */
static bool sort_many(struct measures *measures, size_t events, size_t baseline_events)
{
	AUTO_FREE uint32_t *places = calloc(measures->list.count, sizeof(*places));

	if (!places)
		return false;
	for (size_t i = 0; i < measures->list.count; i++)
		measures->list.items[i].first_stack = i;
	VEC_SORT(&measures->list, largest_first);
	for (uint32_t i = 0; i < measures->list.count; i++) {
		places[measures->list.items[i].first_stack] = i;
		measures->list.items[i].first_stack = 0;
	}
	for (size_t i = 0; i < events; i++)
		measures->of_event[i] = places[measures->of_event[i]];
	for (size_t i = 0; i < baseline_events; i++)
		measures->of_baseline_event[i] = places[measures->of_baseline_event[i]];
	return true;
}

static double ratio_of(uint64_t after, uint64_t before)
{
	return after && before ? (double)after / (double)before : 1;
}

bool measures_find(struct measures *measures, const struct profile *profile,
		   const struct profile *baseline, struct measuring how)
{
	const struct profile *other = baseline ? baseline : profile;
	struct finder finder = {measures, how,
				(stacks_name_event(profile) || stacks_name_event(other)) &&
					!has_bare_names(profile) && !has_bare_names(other)};
	bool found =
		add_profile(&finder, profile, false, &measures->of_event) &&
		(!baseline || add_profile(&finder, baseline, true, &measures->of_baseline_event)) &&
		(measures->list.count ||
		 VEC_PUSH(&measures->list, (struct measure){.unit = MIXED_UNIT}));

	intern_clear(&finder.words);
	intern_clear(&finder.keys);
	intern_clear(&finder.events);
	VEC_FREE(&finder.event_counts);
	VEC_FOR_EACH(measure, &measures->list) {
		measure->duration_ns = profile->origin.duration_ns;
		measure->baseline_duration_ns =
			baseline && !measure->is_level ? baseline->origin.duration_ns : 0;
		measure->baseline_scale =
			how.is_absolute
				? ratio_of(measure->duration_ns, measure->baseline_duration_ns)
				: ratio_of(measure->total, measure->baseline_total);
	}
	return found &&
	       (measures->list.count <= FEW_MEASURES ||
		sort_many(measures, profile->events.count, baseline ? baseline->events.count : 0));
}

void measures_clear(struct measures *measures)
{
	VEC_FREE(&measures->list);
	free(TAKE(measures->of_event));
	free(TAKE(measures->of_baseline_event));
}

static struct amount_text time_of(uint64_t ns)
{
	return amount_scaled(ns, "nanoseconds");
}

struct measure_text measure_cpu_time(const struct measure *measure)
{
	struct measure_text result = {""};
	uint64_t ns;

	if (!measure->cpu_ns || !measure->total ||
	    __builtin_mul_overflow(measure->total, measure->cpu_ns, &ns))
		return result;

	double cores = ratio_of(ns, measure->duration_ns);

	TEXT_APPEND(result.text, "", "%s of CPU time", time_of(ns).text);
	if (measure->duration_ns && cores < 0.005)
		TEXT_APPEND(result.text, ", ", "under 0.01 cores");
	else if (measure->duration_ns)
		TEXT_APPEND(result.text, ", ", "%.2f cores", cores);
	return result;
}

struct measure_text measure_total(const struct measure *measure)
{
	struct measure_text result = {""}, cpu = measure_cpu_time(measure);

	if (*cpu.text && unit_kind_of(measure->unit).scale == SCALE_TIME)
		return cpu;
	TEXT_APPEND(result.text, "", "%s", amount_scaled(measure->total, measure->unit).text);
	if (*cpu.text)
		TEXT_APPEND(result.text, " ", "(%s)", cpu.text);
	return result;
}

static void append_change(struct measure_text *result, double ratio)
{
	double percent = 100 * fabs(ratio - 1);

	if (percent < SMALLEST_PERCENT)
		TEXT_APPEND(result->text, " ", "stayed the same");
	else
		TEXT_APPEND(result->text, " ", "%s by %.1f%%", ratio > 1 ? "grew" : "shrank",
			    percent);
}

struct measure_text measure_change(const struct measure *measure)
{
	/* Samples at different rates compare as the time that they stand for. */
	double rates = ratio_of(measure->cpu_ns, measure->baseline_cpu_ns);
	double durations = ratio_of(measure->duration_ns, measure->baseline_duration_ns);
	struct measure_text result = {""};

	TEXT_APPEND(result.text, "", "the total%s", rates == 1 ? "" : " CPU time");
	if (!measure->baseline_total) {
		TEXT_APPEND(result.text, " ", "%s", measure->total ? "grew from 0" : "stayed at 0");
		return result;
	}

	double ratio = rates * (double)measure->total / (double)measure->baseline_total;

	append_change(&result, ratio);
	if (measure->total && fabs(durations - 1) > SAME_DURATION) {
		TEXT_APPEND(result.text, ", ", "and per second it");
		append_change(&result, ratio / durations);
	}
	return result;
}

struct measure_text measure_comparison(const struct measure *measure)
{
	struct measure_text result = {""};

	TEXT_APPEND(result.text, "", "%s before, %s after; %s",
		    amount_scaled(measure->baseline_total, measure->unit).text,
		    amount_short(measure->total, measure->unit).text, measure_change(measure).text);
	return result;
}

struct measure_text measure_scale_note(const struct measure *measure)
{
	struct amount_text before = time_of(measure->baseline_duration_ns);
	struct amount_text after = time_of(measure->duration_ns);
	struct measure_text result = {""};

	if (measure->is_level)
		TEXT_APPEND(result.text, "", "as they stood at the end of each profile");
	else if (!measure->duration_ns || !measure->baseline_duration_ns)
		TEXT_APPEND(result.text, "", "not scaled, since a duration is not known");
	else if (equals(before.text, after.text))
		TEXT_APPEND(result.text, "", "each over %s", after.text);
	else
		TEXT_APPEND(result.text, "", "those before scaled from %s to %s", before.text,
			    after.text);
	return result;
}
