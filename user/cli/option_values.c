/* The parsers for the kinds of value that many options share. */
#include "cli/options.h"

#include "profile/time_range.h"
#include "util/basics.h"
#include "util/scope.h"
#include "util/text.h"

/* Leaves room to add a duration to a clock reading. */
#define LARGEST_QUANTITY 4e18

struct unit {
	const char *suffix;
	double scale;
};

static const struct unit time_units[] = {{"", 1e9},   {"us", 1e3},   {"ms", 1e6}, {"s", 1e9},
					 {"m", 6e10}, {"h", 3.6e12}, {0}};

bool option_flag(void *field, const char *value, struct error *err)
{
	(void)value;
	(void)err;
	*(bool *)field = true;
	return true;
}

bool option_text(void *field, const char *value, struct error *err)
{
	const char **text = field;

	if (*text && *text != value)
		return error_usage(err, "given twice, as '%s' and '%s'; it takes one value", *text,
				   value);
	*text = value;
	return *value || error_usage(err, "the value is empty");
}

bool option_list(void *field, const char *value, option_parser *parse, struct error *err)
{
	AUTO_FREE char *copy = strdup(value);

	if (!copy)
		return error_no_memory(err);
	for (char *rest = copy, *item; (item = strsep(&rest, ","));)
		if (!parse(field, item, err))
			return false;
	return true;
}

bool option_repeated(void *field, const char *value, struct error *err)
{
	const char *item = NULL;

	return option_text(&item, value, err) &&
	       (VEC_PUSH((string_list *)field, item) || error_no_memory(err));
}

/* A plain decimal number and one of `units`, which ends with a NULL suffix. */
static bool parse_at_least(const char *value, const struct unit *units, double least,
			   uint64_t *result)
{
	size_t digits = strspn(value, "0123456789.");
	char *end;
	double number = strtod(value, &end);

	if (!digits || end != value + digits)
		return false;
	for (; units->suffix; units++) {
		double scaled = number * units->scale + 0.5;

		if (equals(end, units->suffix) && scaled >= least && scaled < LARGEST_QUANTITY) {
			*result = (uint64_t)scaled;
			return true;
		}
	}
	return false;
}

static bool parse_quantity(const char *value, const struct unit *units, uint64_t *result)
{
	return parse_at_least(value, units, 1, result);
}

bool option_positive(void *field, const char *value, struct error *err)
{
	static const struct unit units[] = {{"", 1}, {0}};

	return (!strchr(value, '.') && parse_quantity(value, units, field)) ||
	       error_usage(err, "'%s' is not a whole number above 0", value);
}

bool option_duration(void *field, const char *value, struct error *err)
{
	return parse_quantity(value, time_units, field) ||
	       error_usage(err, "'%s' is not a duration above 0; write it as 10, 2.5, 500ms or 2m",
			   value);
}

bool option_moment(void *field, const char *value, struct error *err)
{
	struct moment *moment = field;

	if (moment->kind)
		return error_usage(err, "given twice; it takes one value");
	moment->kind = MOMENT_SINCE_START;
	return parse_at_least(value, time_units, 0, &moment->ns) ||
	       moment_parse_date(value, moment) ||
	       error_usage(err,
			   "'%s' is not a time; write it as 1.5, 90s or 2m after the start, as "
			   "14:05:30, or as '2026-03-01 14:05:30', which UTC or +02:00 may follow",
			   value);
}

bool option_size(void *field, const char *value, struct error *err)
{
	static const struct unit units[] = {{"", 1},	{"k", KIB}, {"K", KIB}, {"m", MIB},
					    {"M", MIB}, {"g", GIB}, {"G", GIB}, {0}};

	return parse_quantity(value, units, field) ||
	       error_usage(err, "'%s' is not a size above 0; write it as 4096, 64k or 2M", value);
}

int option_choice(const char *value, const char *const *choices, struct error *err)
{
	char list[256] = "";

	for (int i = 0; choices[i]; i++) {
		if (equals(value, choices[i]))
			return i;
		TEXT_APPEND(list, ", ", "%s", choices[i]);
	}
	error_usage(err, "'%s' is not one of: %s", value, list);
	return -1;
}
