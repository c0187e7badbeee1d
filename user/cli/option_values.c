/* The parsers for the kinds of value that many options share. */
#include "cli/options.h"

#include "profile/time_range.h"
#include "util/basics.h"
#include "util/scope.h"
#include "util/text.h"

/* Leaves room to add a duration to a clock reading. */
#define LARGEST_QUANTITY 4e18
#define NUMERALS "0123456789."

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

/*
 * Reads a plain decimal number and one of `units`, which ends with a NULL suffix. Adds it to `sum`,
 * and returns its unit or NULL.
 */
static const struct unit *read_term(const char **at, const struct unit *units, double *sum)
{
	const char *suffix = *at + strspn(*at, NUMERALS);
	size_t length = strcspn(suffix, NUMERALS);
	char *end;
	double number = strtod(*at, &end);

	if (suffix == *at || end != suffix)
		return NULL;
	*at = suffix + length;
	for (; units->suffix; units++) {
		if (strlen(units->suffix) == length && starts_with(suffix, units->suffix)) {
			*sum += number * units->scale;
			return units;
		}
	}
	return NULL;
}

/* One term, or several in falling units, as in 1m30s. */
static bool parse_at_least(const char *value, const struct unit *units, double least,
			   uint64_t *result)
{
	double sum = 0.5; /* rounds it */
	const struct unit *unit = read_term(&value, units, &sum);

	while (unit && *value) {
		const struct unit *next = read_term(&value, units, &sum);

		unit = next && *next->suffix && next->scale < unit->scale ? next : NULL;
	}
	if (!unit || sum < least || sum >= LARGEST_QUANTITY)
		return false;
	*result = (uint64_t)sum;
	return true;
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
			   "'%s' is not a time; write it as 1.5, 90s or 2m30s after the start, as "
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
