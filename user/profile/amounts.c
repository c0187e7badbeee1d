#include "profile/amounts.h"

#include "profile/durations.h"
#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

#define SUM_PREFIX "sum_of_"
#define GROUPED_FROM 1000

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

static const struct {
	const char *unit;
	struct unit_kind kind;
} known_units[] = {
	{"samples", {.is_tally = true, "sample", "samples"}},
	{"count", {.is_tally = true, "event", "events"}},
	{"events", {.is_tally = true, "event", "events"}},
	{UNIT_HITS, {.is_tally = true, "hit", "hits"}},
	{"nanoseconds", {SCALE_TIME, 1, false, "nanosecond", "nanoseconds"}},
	{"microseconds", {SCALE_TIME, NS_PER_US, false, "microsecond", "microseconds"}},
	{"milliseconds", {SCALE_TIME, NS_PER_MS, false, "millisecond", "milliseconds"}},
	{"seconds", {SCALE_TIME, NS_PER_SECOND, false, "second", "seconds"}},
	{"bytes", {SCALE_BYTES, 0, false, "byte", "bytes"}},
};

/* Only its name says what a field counts, and `count` or `size` could be anything. */
static const char *unit_of_field(const char *field)
{
	if (strstr(field, "bytes"))
		return "bytes";
	if (ends_with(field, "_ns"))
		return "nanoseconds";
	return ends_with(field, "_us") ? "microseconds" : "";
}

struct unit_kind unit_kind_of(const char *unit)
{
	const char *field = starts_with(unit, SUM_PREFIX) ? unit + strlen(SUM_PREFIX) : NULL;
	struct unit_kind kind = {SCALE_PLAIN};

	for (size_t i = 0; i < ARRAY_SIZE(known_units); i++)
		if (equals(known_units[i].unit, field ? unit_of_field(field) : unit))
			return known_units[i].kind;
	if (field)
		TEXT_APPEND(kind.many, "", "(sum of %s)", field);
	else
		TEXT_APPEND(kind.many, "", "%s", unit);
	text_make_printable(kind.many);
	memcpy(kind.one, kind.many, sizeof(kind.one));
	return kind;
}

static struct amount_text with_word(const char *number, const char *word)
{
	struct amount_text result = {""};

	TEXT_APPEND(result.text, "", "%s%s%s", number, *word ? " " : "", word);
	return result;
}

struct amount_text amount_exact(uint64_t value, const char *unit)
{
	struct unit_kind kind = unit_kind_of(unit);

	return with_word(grouped(value).text, value == 1 ? kind.one : kind.many);
}

static struct amount_text time_scaled(uint64_t value, uint64_t ns)
{
	uint64_t per_second = NS_PER_SECOND / ns;
	uint64_t seconds = add_saturating(value, per_second / 2) / per_second;

	if (seconds >= GROUPED_FROM)
		return with_word(grouped(seconds).text, "s");
	return with_word(value ? duration_scaled(value * ns).text : "0 s", "");
}

static struct amount_text bytes_scaled(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	struct amount_text result = {""};
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 999.5; unit++)
		value /= KIB;
	TEXT_APPEND(result.text, "", "%.*f %s", unit ? (value < 99.95) + (value < 9.995) : 0, value,
		    units[unit]);
	return result;
}

struct amount_text amount_short(uint64_t value, const char *unit)
{
	struct unit_kind kind = unit_kind_of(unit);

	if (kind.scale == SCALE_TIME)
		return time_scaled(value, kind.ns);
	return kind.scale == SCALE_BYTES ? bytes_scaled(value) : with_word(grouped(value).text, "");
}

struct amount_text amount_scaled(uint64_t value, const char *unit)
{
	return unit_kind_of(unit).scale == SCALE_PLAIN ? amount_exact(value, unit)
						       : amount_short(value, unit);
}
