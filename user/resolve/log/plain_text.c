#include "resolve/log/plain_text.h"

#include "util/basics.h"

static const struct {
	const char *written;
	char meant;
} spellings[] = {
	{"\u00a0", ' '}, {"&nbsp;", ' '}, {"&lt;", '<'},    {"&gt;", '>'},    {"#011", ' '},
	{"#012", ' '},	 {"\\x09", ' '},  {"\\x0a", ' '},   {"\\t", ' '},     {"\\n", ' '},
	{"\\r", ' '},	 {"\\/", '/'},	  {"\\_", '_'},	    {"\\[", '['},     {"\\]", ']'},
	{"\\<", '<'},	 {"\\>", '>'},	  {"\\u003c", '<'}, {"\\u003e", '>'},
};

/* Of the sequence that sets a colour, or 0. */
static size_t colour_length(const char *at)
{
	if (!starts_with(at, "\033["))
		return 0;

	size_t length = 2 + strspn(at + 2, "0123456789;:");

	return at[length] == 'm' ? length + 1 : 0;
}

static char take_character(const char **at)
{
	for (size_t i = 0; strchr("\xc2&#\\", **at) && i < ARRAY_SIZE(spellings); i++) {
		if (starts_with(*at, spellings[i].written)) {
			*at += strlen(spellings[i].written);
			return spellings[i].meant;
		}
	}
	return *(*at)++;
}

size_t log_plain_text(const char *text, size_t length, char *plain)
{
	size_t count = 0;

	for (const char *at = text; at < text + length;) {
		size_t colour = colour_length(at);

		at += colour;
		if (!colour)
			plain[count++] = take_character(&at);
	}
	plain[count] = '\0';
	return count;
}
