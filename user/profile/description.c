#include "profile/description.h"

#include "profile/named.h"
#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdarg.h>

#define EVENTS_LISTED 4
#define TARGET_SHOWN 160

struct grouped_number grouped(uint64_t number)
{
	struct grouped_number result = {""};
	char digits[sizeof(result.text)], *end = result.text;
	int count = snprintf(digits, sizeof(digits), "%" PRIu64, number);

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}

/* `separator` goes first, unless the line is empty. */
PRINTF_LIKE(3) static void append(char *line, const char *separator, const char *format, ...)
{
	size_t used = strlen(line);
	va_list arguments;

	if (used)
		snprintf(line + used, DESCRIPTION_SIZE - used, "%s", separator);
	used = strlen(line);
	va_start(arguments, format);
	vsnprintf(line + used, DESCRIPTION_SIZE - used, format, arguments);
	va_end(arguments);
}

static void describe_event(const struct profile *profile, const struct profile_event *event,
			   char *line)
{
	bool is_timed = equals(profile_string(profile, event->period_unit), "nanoseconds");

	if (!event->name) {
		if (profile->events.count > 1)
			append(line, ", ", "folded stacks");
		return;
	}
	append(line, ", ", "%s", profile_string(profile, event->name));
	if (event->period && is_timed)
		append(line, " ", "at %.5g Hz", (double)NS_PER_SECOND / (double)event->period);
	else if (event->period > 1)
		append(line, " ", "every %s", grouped(event->period).text);
}

static void describe_subject(const struct profile *profile, char *line)
{
	const struct profile_origin *origin = &profile->origin;

	for (size_t i = 0; i < MIN(profile->events.count, EVENTS_LISTED); i++)
		describe_event(profile, &profile->events.items[i], line);
	if (profile->events.count > EVENTS_LISTED)
		append(line, " ", "and %zu more events", profile->events.count - EVENTS_LISTED);
	if (origin->target)
		append(line, " on ", "%.*s", TARGET_SHOWN, profile_string(profile, origin->target));
	if (origin->duration_ns)
		append(line, " for ", "%.2f s", (double)origin->duration_ns / NS_PER_SECOND);
}

static void describe_origin(const struct profile *profile, char *line)
{
	const struct profile_origin *origin = &profile->origin;
	time_t start = (time_t)(origin->start_unix_ns / NS_PER_SECOND);
	char date[64];
	struct tm utc;

	if (origin->host)
		append(line, ", ", "%s", profile_string(profile, origin->host));
	if (origin->kernel_release)
		append(line, ", ", "Linux %s", profile_string(profile, origin->kernel_release));
	if (start && gmtime_r(&start, &utc) && strftime(date, sizeof(date), "%F %T UTC", &utc))
		append(line, ", ", "%s", date);
}

static void describe_losses(const struct profile *profile, char *line)
{
	const char *separator = " (";

	if (!profile_lost_events(profile)) {
		append(line, ", ", "none lost");
		return;
	}
	append(line, ", ", "%s lost", grouped(profile_lost_events(profile)).text);
	VEC_FOR_EACH(loss, &profile->accounts.losses) {
		if (!loss->events)
			continue;
		append(line, separator, "%s: %s", profile_string(profile, loss->reason),
		       grouped(loss->events).text);
		separator = ", ";
	}
	append(line, "", ")");
}

static void describe_accounts(const struct profile *profile, char *line)
{
	const struct profile_accounts *accounts = &profile->accounts;

	if (!accounts->seen)
		return;
	append(line, "", "%s event%s", grouped(accounts->seen).text,
	       accounts->seen == 1 ? "" : "s");
	describe_losses(profile, line);
	if (accounts->truncated)
		append(line, ", ", "%s with a truncated stack", grouped(accounts->truncated).text);
	if (accounts->late_ticks)
		append(line, "; ", "%s clock tick%s never fired",
		       grouped(accounts->late_ticks).text, accounts->late_ticks == 1 ? "" : "s");
	if (accounts->unowned_drops)
		append(line, "; ", "%s sample%s of unknown threads dropped",
		       grouped(accounts->unowned_drops).text,
		       accounts->unowned_drops == 1 ? "" : "s");
	if (accounts->unknown_frames)
		append(line, "; ", "%s of %s frames unnamed",
		       grouped(accounts->unknown_frames).text, grouped(accounts->frames).text);
}

static void describe_filtering(const struct profile *profile, char *line)
{
	if (!profile->accounts.filtered_weight)
		return;

	uint64_t kept = profile_weight(profile);
	uint64_t whole = add_saturating(kept, profile->accounts.filtered_weight);

	append(line, "; ", "filtered to %.2f%% of the weight (%s of %s)", percent_of(kept, whole),
	       grouped(kept).text, grouped(whole).text);
}

struct description profile_describe(const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;
	struct description description = {
		.has_gaps = profile_lost_events(profile) || accounts->truncated ||
			    accounts->late_ticks || accounts->unowned_drops ||
			    accounts->unknown_frames,
	};

	describe_subject(profile, description.subject);
	describe_origin(profile, description.origin);
	describe_accounts(profile, description.accounts);
	describe_filtering(profile, description.accounts);
	text_make_printable(description.subject);
	text_make_printable(description.origin);
	text_make_printable(description.accounts);
	return description;
}
