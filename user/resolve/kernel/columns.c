#include "resolve/kernel/columns.h"

#define HEX_DIGIT_BITS 4
#define ADDRESS_DIGITS 16
#define ADDRESS_DIGITS_32_BIT 8

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

/* Two searches for one byte each take half the time of strcspn(). */
char *column_next(char **cursor)
{
	char *column = skip_blanks(*cursor), *end = strchrnul(column, ' ');
	char *tab = memchr(column, '\t', (size_t)(end - column));

	end = tab ? tab : end;

	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return column;
}

char column_next_letter(char **cursor)
{
	char *column = skip_blanks(*cursor);

	if (!column[0] || !is_blank(column[1]))
		return '\0';
	*cursor = column + 2;
	return column[0];
}

/* One more than each digit's value. strtoull() would take a third of the time to load kallsyms. */
static const unsigned char hex_digits[256] = {
	['0'] = 1,  2,	3,  4,	5,  6,	7, 8, 9, 10, //
	['A'] = 11, 12, 13, 14, 15, 16, //
	['a'] = 11, 12, 13, 14, 15, 16,
};

/* Gives the number of bytes read, or 0. */
static inline __attribute__((always_inline)) size_t read_hex(const char *text,
							     struct written_address *number)
{
	size_t first = text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? strlen("0x") : 0,
	       at = first;
	uint64_t value = 0;

#pragma GCC unroll 16
	for (int count = 0; count < ADDRESS_DIGITS; count++, at++) {
		uint64_t digit = hex_digits[(unsigned char)text[at]];

		if (!digit)
			break;
		value = (value << HEX_DIGIT_BITS) + digit - 1;
	}
	if (at == first || hex_digits[(unsigned char)text[at]])
		return 0;
	*number = (struct written_address){value, at - first};
	return at;
}

bool column_to_address(const char *column, uint64_t *address)
{
	struct written_address written;
	size_t length = read_hex(column, &written);

	if (length)
		*address = written.value;
	return length && !column[length];
}

bool column_next_address(char **cursor, struct written_address *address)
{
	char *column = skip_blanks(*cursor);
	struct written_address value;
	size_t length = read_hex(column, &value);

	if (!length || (column[length] && !is_blank(column[length])))
		return false;
	*cursor = column + length;
	*address = value;
	return true;
}

bool address_is_misshapen(struct written_address address, struct written_address before)
{
	/* A file without padding has addresses of any width, so it gives nothing to judge by. */
	if (address.digits == before.digits ||
	    (before.digits != ADDRESS_DIGITS && before.digits != ADDRESS_DIGITS_32_BIT))
		return false;
	/* One extra digit makes it 16 times as large. More mean another memory region. */
	if (address.digits > before.digits)
		return address.digits == before.digits + 1 && address.value / 2 > before.value;

	bool is_padded = !(address.value >> (address.digits - 1) * HEX_DIGIT_BITS);
	bool is_plain_zero = !address.value && address.digits == 1;

	/* Without its leading zeros, an address is still near its neighbour. */
	return !is_plain_zero && (is_padded || address.value < before.value / 2);
}

bool column_to_decimal(const char *column, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(column, &end, 10);
	return column[0] >= '0' && column[0] <= '9' && !*end && !errno;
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
