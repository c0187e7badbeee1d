#include "util/text.h"

#include "util/basics.h"

#define LONGEST_COMPARED 255
#define ROOM_FOR_THE_REST sizeof(" and 18446744073709551615 more")

static bool is_printable(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool not_a_character = (code >= 0xd800 && code < 0xe000) || code == 0xfeff ||
			       code == 0xfffe || code == 0xffff || code > 0x10ffff;

	return !control && !moves_text && !not_a_character;
}

/* The length of the printable character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

	if (text[0] < 0x80)
		return is_printable(text[0]);
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t code = text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= smallest[length] && is_printable(code) ? length : 0;
}

void text_make_printable(char *text)
{
	while (*text) {
		size_t length = printable_length((const unsigned char *)text);

		if (!length)
			*text = '?';
		text += length ? length : 1;
	}
}

size_t text_distance(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	size_t row[LONGEST_COMPARED + 1];

	if (a_length > LONGEST_COMPARED || b_length > LONGEST_COMPARED)
		return SIZE_MAX;
	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replaced = diagonal + (a[i] != b[j]);

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

void text_append(char *text, size_t size, const char *separator, const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	if (used)
		snprintf(text + used, size - used, "%s", separator);
	used = strlen(text);
	va_start(arguments, format);
	vsnprintf(text + used, size - used, format, arguments);
	va_end(arguments);
}

void name_list_add(struct name_list *list, const char *name)
{
	bool is_cut = list->shown < list->count++;

	if (is_cut || (list->limit && list->shown == list->limit) ||
	    strlen(list->text) + strlen(", ") + strlen(name) + ROOM_FOR_THE_REST >
		    sizeof(list->text))
		return;
	TEXT_APPEND(list->text, ", ", "%s", name);
	list->shown++;
}

const char *name_list_finish(struct name_list *list)
{
	if (list->shown < list->count)
		TEXT_APPEND(list->text, "", " and %zu more", list->count - list->shown);
	return list->text;
}
