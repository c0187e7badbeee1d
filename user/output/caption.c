#include "output/caption.h"

#include "util/basics.h"
#include "util/text.h"

#include <stdarg.h>

#define SEPARATOR " · "
#define MOST_EVENTS_NAMED 3
/* Leaves room for the other losses, truncated stacks, unknown frames and late ticks. */
#define MOST_LOSSES_NAMED (CAPTION_MOST_CAVEATS - 4)

const char *caption_grouped(uint64_t number, char buffer[GROUPED_BYTES])
{
	char *first = buffer + GROUPED_BYTES - 1;

	*first = '\0';
	for (int digits = 0; number || !digits; digits++, number /= 10) {
		if (digits && digits % 3 == 0)
			*--first = ',';
		*--first = (char)('0' + number % 10);
	}
	return first;
}

PRINTF_LIKE(2) static void append(char line[CAPTION_LINE_BYTES], const char *format, ...)
{
	size_t used = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + used, CAPTION_LINE_BYTES - used, format, arguments);
	va_end(arguments);
	text_make_printable(line + used);
}

static void write_title(char *title, const struct profile *profile, bool is_comparison)
{
	size_t count = profile->events.count;

	append(title, "%s", is_comparison ? "Change in " : "");
	for (size_t i = 0; i < MIN(count, MOST_EVENTS_NAMED); i++)
		append(title, "%s%s", i ? ", " : "",
		       profile_string(profile, profile->events.items[i].name));
	if (count > MOST_EVENTS_NAMED)
		append(title, " and %zu more", count - MOST_EVENTS_NAMED);
	if (!count || !profile->events.items[0].name)
		append(title, "%s", is_comparison ? "the profile" : "Flame graph");
	if (profile->origin.target)
		append(title, SEPARATOR "%s", profile_string(profile, profile->origin.target));
}

static void append_rate(char *facts, const struct profile *profile)
{
	const struct profile_event *event = profile->events.items;

	if (profile->events.count == 1 && event->period &&
	    equals(profile_string(profile, event->period_unit), "nanoseconds"))
		append(facts, " at %.0f Hz", (double)NS_PER_SECOND / (double)event->period);
}

static void append_origin(char *facts, const struct profile *profile)
{
	const struct profile_origin *origin = &profile->origin;
	time_t start = (time_t)(origin->start_unix_ns / NS_PER_SECOND);
	char date[sizeof("2000-01-01 00:00:00")];
	struct tm parts;

	if (origin->duration_ns)
		append(facts, SEPARATOR "%.1f s", (double)origin->duration_ns / NS_PER_SECOND);
	if (start && gmtime_r(&start, &parts) && strftime(date, sizeof(date), "%F %T", &parts))
		append(facts, SEPARATOR "%s UTC", date);
	if (origin->host)
		append(facts, SEPARATOR "%s", profile_string(profile, origin->host));
	if (origin->kernel_release)
		append(facts, SEPARATOR "Linux %s",
		       profile_string(profile, origin->kernel_release));
}

/* Adds "3 of 200 `what` (1.5%)", and gives that line. */
static char *add_caveat(struct caption *caption, uint64_t part, uint64_t whole, const char *what)
{
	char *line = caption->caveats[caption->caveat_count++];

	whole = MAX(whole, part);
	append(line, "%s of %s %s (%.3g%%)", GROUPED(part), GROUPED(whole), what,
	       100.0 * (double)part / (double)whole);
	return line;
}

static void add_losses(struct caption *caption, const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;
	uint64_t others = 0;

	VEC_FOR_EACH(loss, &accounts->losses) {
		if (caption->caveat_count == MOST_LOSSES_NAMED)
			others += loss->events;
		else if (loss->events)
			append(add_caveat(caption, loss->events, accounts->seen, "events lost"),
			       ": %s", profile_string(profile, loss->reason));
	}
	if (others)
		add_caveat(caption, others, accounts->seen, "events lost for other reasons");
}

static void add_caveats(struct caption *caption, const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;

	add_losses(caption, profile);
	if (accounts->truncated)
		add_caveat(caption, accounts->truncated, accounts->seen, "stacks truncated");
	if (accounts->unknown_frames)
		add_caveat(caption, accounts->unknown_frames, accounts->frames, "frames unknown");
	if (accounts->late_ticks)
		append(caption->caveats[caption->caveat_count++], "%s clock tick%s never fired",
		       GROUPED(accounts->late_ticks), accounts->late_ticks == 1 ? "" : "s");
	/* Only a recording counts frames; a folded file cannot say what was left out of it. */
	caption->is_whole = accounts->frames && !caption->caveat_count;
}

void caption_describe(struct caption *caption, const struct profile *profile,
		      const struct named_profile *named)
{
	*caption = (struct caption){0};
	write_title(caption->title, profile, named->is_comparison);
	if (named->is_comparison)
		append(caption->facts,
		       "Before: %s %s" SEPARATOR "After: ", GROUPED(named->baseline_total),
		       named->unit);
	append(caption->facts, "%s %s", GROUPED(named->total), named->unit);
	append_rate(caption->facts, profile);
	append_origin(caption->facts, profile);
	add_caveats(caption, profile);
}
