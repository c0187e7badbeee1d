#include "resolve/log/log_line.h"

#include "util/basics.h"

#include <ctype.h>
#include <stdlib.h>

#define ADDRESS_DIGITS 16
#define SHORT_ADDRESS_DIGITS 8
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t"
/* What stands between an address and its function, on one architecture or another. */
#define PAIR_PUNCTUATION ">])(?" BLANKS

struct scanner {
	const char *start, *end;
	struct log_line *line;
	enum place_role labelled; /* what the last label makes of the places after it */
	size_t places_at_label;
	const char *last_place_end;
};

static const struct {
	const char *word;
	enum place_role role;
} register_labels[] = {
	{"RIP", PLACE_EXACT}, {"EIP", PLACE_EXACT}, {"IP", PLACE_EXACT},   {"pc", PLACE_EXACT},
	{"PC", PLACE_EXACT},  {"NIP", PLACE_EXACT}, {"PSW", PLACE_EXACT},  {"epc", PLACE_EXACT},
	{"lr", PLACE_RETURN}, {"LR", PLACE_RETURN}, {"x30", PLACE_RETURN}, {"ra", PLACE_RETURN},
};

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '.' || byte == '$';
}

static struct log_text word_at(const char *at)
{
	struct log_text word = {at, 0};

	while (is_word_byte(at[word.length]))
		word.length++;
	return word;
}

static bool word_is(struct log_text word, const char *text)
{
	return word.length == strlen(text) && starts_with(word.start, text);
}

static const char *past_blanks(const char *at)
{
	return at + strspn(at, BLANKS);
}

/* Moves past `prefix` and a number in hex. */
static bool take_hex(const char **at, const char *prefix, uint64_t *value)
{
	if (!starts_with(*at, prefix))
		return false;

	const char *digits = *at + strlen(prefix);
	size_t count = strspn(digits, HEX_DIGITS);

	if (!count || count > ADDRESS_DIGITS)
		return false;
	*value = strtoull(digits, NULL, 16);
	*at = digits + count;
	return true;
}

/* "[MODULE]", or "[MODULE BUILD_ID]". Gives the end of that, or `at` if it is not there. */
static const char *take_module(const char *at, struct log_place *place)
{
	const char *bracket = past_blanks(at);

	if (*bracket != '[')
		return at;

	struct log_text module = word_at(bracket + 1);
	const char *id = past_blanks(module.start + module.length);
	size_t digits = strspn(id, HEX_DIGITS);

	/* A time stamp follows a frame where two lines have run together. */
	if (!module.length || id[digits] != ']' || memchr(module.start, '.', module.length))
		return at;
	place->module = module;
	place->build_id = (struct log_text){id, digits};
	return id + digits + 1;
}

static bool follows_question_mark(const struct scanner *scanner, const char *at)
{
	while (at > scanner->start && isblank((unsigned char)at[-1]))
		at--;
	return at > scanner->start && at[-1] == '?';
}

static void add_place(struct scanner *scanner, struct log_place place, const char *end)
{
	struct log_line *line = scanner->line;

	if (scanner->labelled != PLACE_VALUE)
		place.role = scanner->labelled;
	if (line->count < LOG_PLACES_PER_LINE)
		line->places[line->count++] = place;
	scanner->last_place_end = end;
}

/* Takes back the address that stands just before a function. Old kernels print it twice. */
static uint64_t take_address_before(struct scanner *scanner, const char *function)
{
	struct log_line *line = scanner->line;
	const char *gap = scanner->last_place_end;

	if (!line->count || gap + strspn(gap, PAIR_PUNCTUATION) != function)
		return 0;

	uint64_t address = line->places[line->count - 1].address;

	while (line->count && !line->places[line->count - 1].function.length &&
	       line->places[line->count - 1].address == address)
		line->count--;
	return address;
}

/* Both give the end of what they took, or NULL. */
static const char *take_function(struct scanner *scanner, struct log_text word)
{
	struct log_place place = {PLACE_FRAME, .function = word};
	const char *at = word.start + word.length;

	if (!take_hex(&at, "+0x", &place.offset))
		return NULL;
	place.text = (struct log_text){word.start, (size_t)(at - word.start)};
	if (!take_hex(&at, "/0x", &place.size) || place.offset > place.size)
		return NULL;
	at = take_module(at, &place);
	place.address = take_address_before(scanner, word.start);
	place.is_guess = follows_question_mark(scanner, word.start);
	/* arm64 marks an interrupted instruction. */
	if (starts_with(past_blanks(at), "(P)"))
		place.role = PLACE_EXACT;
	add_place(scanner, place, at);
	return at;
}

static const char *take_address(struct scanner *scanner, struct log_text word)
{
	const char *prefix = starts_with(word.start, "0x") ? "0x" : "", *at = word.start;
	bool is_bracketed = at - scanner->start >= 2 && starts_with(at - 2, "[<");
	struct log_place place = {is_bracketed ? PLACE_FRAME : PLACE_VALUE};

	if (!take_hex(&at, prefix, &place.address) || !place.address ||
	    at + (*at == '.') != word.start + word.length)
		return NULL;
	place.text = (struct log_text){word.start, (size_t)(at - word.start)};
	if (place.text.length - strlen(prefix) < (is_bracketed || scanner->labelled != PLACE_VALUE
							  ? SHORT_ADDRESS_DIGITS
							  : ADDRESS_DIGITS))
		return NULL;
	place.is_guess = follows_question_mark(scanner, word.start - (is_bracketed ? 2 : 0));
	add_place(scanner, place, at);
	return at;
}

static void note_label(struct scanner *scanner, struct log_text word)
{
	const char *next = past_blanks(word.start + word.length);
	bool has_colon = *next == ':';
	/* "NIP [ADDRESS]" on PowerPC, "PC is at" on ARM. A host called "pc" is followed by neither.
	 */
	bool is_label = has_colon || (isupper((unsigned char)*word.start) &&
				      (*next == '[' || starts_with(next, "is at")));

	if (has_colon && scanner->line->count > scanner->places_at_label)
		scanner->labelled = PLACE_VALUE;
	for (size_t i = 0; is_label && i < ARRAY_SIZE(register_labels); i++) {
		if (word_is(word, register_labels[i].word)) {
			scanner->labelled = register_labels[i].role;
			scanner->places_at_label = scanner->line->count;
		}
	}
}

static const char *find(const char *text, size_t length, const char *wanted)
{
	return memmem(text, length, wanted, strlen(wanted));
}

/* A WARN traps, so its place is that of the trap; and so is that of PowerPC's interrupt frames. */
static bool tells_of_trap(const char *text, size_t length)
{
	const char *trap = find(text, length, "WARNING:");

	if (!trap)
		trap = find(text, length, "--- interrupt:");
	return trap && (strstr(trap, " at ") || strstr(trap, "\tat\t"));
}

static void note_offset(const char *text, size_t length, struct log_line *line)
{
	const char *at = find(text, length, "Kernel Offset:");

	if (!at)
		return;
	at = past_blanks(at + strlen("Kernel Offset:"));
	if (starts_with(at, "disabled")) {
		line->has_offset = true;
	} else if (take_hex(&at, "0x", &line->kernel_offset) &&
		   starts_with(past_blanks(at), "from")) {
		at = past_blanks(past_blanks(at) + strlen("from"));
		line->has_offset = take_hex(&at, "0x", &line->link_base);
	}
}

static bool introduces_frames(const char *text, size_t length)
{
	static const char *const headings[] = {"Call Trace", "Call trace", "TASK>", "IRQ>", "NMI>"};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		if (find(text, length, headings[i]))
			return true;
	return false;
}

void log_line_parse(const char *text, size_t length, struct log_line *line)
{
	struct scanner scanner = {text, text + length, line, .last_place_end = text};

	line->count = line->kernel_offset = line->link_base = 0;
	line->has_offset = line->ends_in_place = false;
	line->introduces_frames = introduces_frames(text, length);
	note_offset(text, length, line);
	/* Its addresses are where the kernel would have been, not where it was. */
	if (line->has_offset)
		return;
	if (tells_of_trap(text, length))
		scanner.labelled = PLACE_EXACT;
	for (const char *at = text; at < scanner.end;) {
		struct log_text word = word_at(at);
		const char *end = word.length ? take_function(&scanner, word) : at + 1;

		if (!end)
			end = take_address(&scanner, word);
		if (!end)
			note_label(&scanner, word);
		at = end ? end : at + word.length;
	}
	line->ends_in_place = line->count && scanner.last_place_end + strspn(scanner.last_place_end,
									     PAIR_PUNCTUATION) ==
						     scanner.end;
}

bool log_line_starts_boot(const char *text, size_t length)
{
	return find(text, length, "Linux version ");
}
