#include "profile/time_range.h"

#include "util/basics.h"
#include "util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define SECONDS_PER_MINUTE 60
#define SECONDS_PER_HOUR 3600
#define SECONDS_PER_DAY 86400
#define LAST_SECOND (INT64_MAX / (int64_t)NS_PER_SECOND - 1)
#define MOST_SECOND_DIGITS 10
#define NEAR_NS (NS_PER_SECOND * 5 * SECONDS_PER_MINUTE)

static bool skip(const char **at, const char *one_of)
{
	bool is_there = **at && strchr(one_of, **at);

	*at += is_there;
	return is_there;
}

static bool read_number(const char **at, int most_digits, int64_t limit, int64_t *number)
{
	const char *start = *at;

	for (*number = 0; *at - start < most_digits && isdigit((unsigned char)**at); (*at)++)
		*number = *number * 10 + (**at - '0');
	return *at > start && *number <= limit;
}

static uint64_t read_fraction(const char **at)
{
	uint64_t ns = 0;

	if (!skip(at, ".,"))
		return 0;
	for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)**at); (*at)++, unit /= 10)
		ns += (uint64_t)(**at - '0') * unit;
	return ns;
}

/* As seconds from 1970 to that day's start in UTC. */
static bool read_date(const char **at, int64_t *seconds)
{
	int64_t year, month, day;

	if (!read_number(at, 4, INT64_MAX, &year) || !skip(at, "-") ||
	    !read_number(at, 2, 12, &month) || !skip(at, "-") || !read_number(at, 2, 31, &day))
		return false;

	struct tm date = {
		.tm_year = (int)year - 1900, .tm_mon = (int)month - 1, .tm_mday = (int)day};

	*seconds = timegm(&date);
	/* timegm() would take 30 February for a day in March. */
	return date.tm_mday == day && date.tm_mon == month - 1;
}

static bool read_time_of_day(const char **at, uint64_t *ns)
{
	int64_t hour, minute, second = 0;

	if (!read_number(at, 2, 24, &hour) || !skip(at, ":") || !read_number(at, 2, 59, &minute))
		return false;

	bool has_seconds = skip(at, ":");

	if (has_seconds && !read_number(at, 2, 59, &second))
		return false;
	*ns = (uint64_t)(hour * SECONDS_PER_HOUR + minute * SECONDS_PER_MINUTE + second) *
		      NS_PER_SECOND +
	      (has_seconds ? read_fraction(at) : 0);
	return *ns <= SECONDS_PER_DAY * NS_PER_SECOND;
}

/* The rest of the text: nothing, Z, UTC, +02, +0200 or +02:00. */
static bool read_zone(const char *at, struct moment *moment)
{
	int64_t hours, minutes = 0;

	at += strspn(at, " ");
	moment->has_zone = *at;
	if (!*at || !strcasecmp(at, "Z") || !strcasecmp(at, "UTC") || !strcasecmp(at, "GMT"))
		return true;

	int sign = *at == '-' ? -1 : 1;

	if (!skip(&at, "+-") || !read_number(&at, 2, 23, &hours) ||
	    ((skip(&at, ":") || *at) && !read_number(&at, 2, 59, &minutes)))
		return false;
	moment->seconds_east =
		sign * (int)(hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
	return !*at;
}

/* The moment's time of day, on the day that starts at `date` in UTC. Before 1970 gives 0. */
static uint64_t on_date(const struct moment *moment, int64_t date)
{
	time_t seconds = date + (time_t)(moment->ns / NS_PER_SECOND);
	struct tm clock;

	if (moment->has_zone) {
		seconds -= moment->seconds_east;
	} else if (gmtime_r(&seconds, &clock)) {
		clock.tm_isdst = -1;
		seconds = mktime(&clock);
	}
	return seconds < 0 ? 0
			   : (uint64_t)MIN(seconds, LAST_SECOND) * NS_PER_SECOND +
				     moment->ns % NS_PER_SECOND;
}

static bool parse_unix_time(const char *at, struct moment *moment)
{
	int64_t seconds;

	if (!read_number(&at, MOST_SECOND_DIGITS, LAST_SECOND, &seconds))
		return false;
	*moment = (struct moment){MOMENT_UNIX,
				  (uint64_t)seconds * NS_PER_SECOND + read_fraction(&at)};
	return !*at;
}

bool moment_parse_date(const char *text, struct moment *moment)
{
	const char *at = text;
	int64_t date;

	*moment = (struct moment){MOMENT_OF_DAY};
	if (skip(&at, "@"))
		return parse_unix_time(at, moment);
	if (read_time_of_day(&at, &moment->ns))
		return read_zone(at, moment);
	at = text;
	moment->ns = 0;
	if (!read_date(&at, &date))
		return false;
	if (!skip(&at, "Tt_"))
		at += strspn(at, " ");
	if ((isdigit((unsigned char)*at) && !read_time_of_day(&at, &moment->ns)) ||
	    !read_zone(at, moment))
		return false;
	*moment = (struct moment){MOMENT_UNIX, on_date(moment, date)};
	return true;
}

/* The first time that the clock shows it within `near`; or else the closest. */
static uint64_t find_time_of_day(const struct moment *moment, struct unix_span near)
{
	int64_t today = (int64_t)(near.from_ns / NS_PER_SECOND / SECONDS_PER_DAY);
	uint64_t before = 0, after = 0;

	/* The local date can be a day from that of UTC. */
	for (int64_t day = today - 2; day <= today + 2 && after < near.from_ns; day++) {
		before = after;
		after = on_date(moment, day * SECONDS_PER_DAY);
	}
	return after <= near.until_ns || after - near.until_ns < near.from_ns - before ? after
										       : before;
}

static uint64_t resolve(const struct moment *moment, uint64_t zero_ns, struct unix_span near)
{
	if (moment->kind == MOMENT_OF_DAY)
		return find_time_of_day(moment, near);
	return add_saturating(moment->kind == MOMENT_SINCE_START ? zero_ns : 0, moment->ns);
}

static void append_local_time(struct span_text *result, const char *separator, uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
	char text[48] = "", after[16] = "";
	struct tm local;

	if (localtime_r(&seconds, &local) && strftime(text, sizeof(text), "%F %T", &local) &&
	    strftime(after, sizeof(after), " %Z", &local))
		TEXT_APPEND(result->text, separator, "%s.%03" PRIu64 "%s", text,
			    unix_ns % NS_PER_SECOND / NS_PER_MS, after);
}

/* 1:30 may have been meant as 90 s, and a time of day may be of another zone. */
static void warn_if_far(const char *option, const struct moment *moment, uint64_t unix_ns,
			struct unix_span recorded, const struct warnings *warnings)
{
	struct span_text taken = {""};

	if (moment->kind != MOMENT_OF_DAY ||
	    (add_saturating(unix_ns, NEAR_NS) >= recorded.from_ns &&
	     unix_ns <= add_saturating(recorded.until_ns, NEAR_NS)))
		return;
	append_local_time(&taken, "", unix_ns);
	warnings_add(warnings,
		     "%s is taken as a time of day, %s, which is %s the recording; write a time "
		     "from its start as 1m30s",
		     option, taken.text, unix_ns < recorded.from_ns ? "before" : "after");
}

bool time_range_resolve(const struct time_range *range, struct unix_span recorded,
			struct unix_span *span, const struct warnings *warnings, struct error *err)
{
	struct unix_span rest = recorded;

	/* From the start is from 0 too, for a window that reaches back before its recording. */
	span->from_ns = range->from.ns || range->from.kind > MOMENT_SINCE_START
				? resolve(&range->from, recorded.from_ns, recorded)
				: 0;
	rest.from_ns = add_saturating(MAX(span->from_ns, recorded.from_ns), 1);
	span->until_ns = range->to.kind ? resolve(&range->to, recorded.from_ns, rest) : UINT64_MAX;
	warn_if_far("--from", &range->from, span->from_ns, recorded, warnings);
	warn_if_far("--to", &range->to, span->until_ns, recorded, warnings);
	if (range->from.kind && span->from_ns >= span->until_ns)
		return error_usage(err, "--from must be before --to");
	if (span->from_ns < recorded.until_ns && span->until_ns > recorded.from_ns)
		return true;
	return error_set(err, "%s: what was recorded is %s",
			 span->from_ns >= recorded.until_ns ? "--from is past the end"
							    : "--to is not after the start",
			 span_describe(recorded, recorded.from_ns).text);
}

struct span_text span_describe(struct unix_span span, uint64_t zero_unix_ns)
{
	struct span_text result = {""};

	TEXT_APPEND(result.text, "", "%.2f s to %.2f s",
		    ((double)span.from_ns - (double)zero_unix_ns) / NS_PER_SECOND,
		    ((double)span.until_ns - (double)zero_unix_ns) / NS_PER_SECOND);
	append_local_time(&result, " (", span.from_ns);
	append_local_time(&result, " to ", span.until_ns);
	TEXT_APPEND(result.text, "", ")");
	return result;
}
