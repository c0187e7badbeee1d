#include "resolve/fields.h"

#define HEX_DIGIT_BITS 4

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

char *field_next(char **cursor)
{
	char *field = *cursor;

	while (is_blank(*field))
		field++;

	char *end = field + strcspn(field, " \t");

	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return field;
}

/* One more than each digit's value. strtoull() would take a third of the time to load kallsyms. */
static const unsigned char hex_digits[256] = {
	['0'] = 1,  2,	3,  4,	5,  6,	7, 8, 9, 10, //
	['A'] = 11, 12, 13, 14, 15, 16, //
	['a'] = 11, 12, 13, 14, 15, 16,
};

bool field_to_address(const char *field, uint64_t *address)
{
	uint64_t value = 0;

	if (field[0] == '0' && (field[1] == 'x' || field[1] == 'X'))
		field += 2;
	do {
		unsigned int digit = hex_digits[(unsigned char)*field];

		if (!digit || value > UINT64_MAX >> HEX_DIGIT_BITS)
			return false;
		value = value << HEX_DIGIT_BITS | (digit - 1);
	} while (*++field);
	*address = value;
	return true;
}

bool field_to_decimal(const char *field, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(field, &end, 10);
	return field[0] >= '0' && field[0] <= '9' && !*end && !errno;
}

bool stray_lines_report(const struct stray_lines *strays, const char *path, const char *form,
			const struct warnings *warnings, struct error *err)
{
	if (strays->waiting && !strays->seen_good)
		return error_set(err, "%s has no line of the form '%s'; is this the right file?",
				 path, form);
	if (strays->first_damaged)
		warnings_add(warnings,
			     "%s:%zu: the line is not of the form '%s'; code that damaged lines "
			     "may describe stays unknown",
			     path, strays->first_damaged, form);
	return true;
}
