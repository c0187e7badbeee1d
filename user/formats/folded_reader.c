/* Reads folded stacks. They do not say what was counted, so their one event has no name. */
#include "formats/format.h"

#include "util/line_reader.h"

#include <ctype.h>

/* A title, a date, a command line: so many lines may come before the stacks. */
#define HEADING_LINES 8
#define THREAD_NAME_BYTES 15
#define PROSE_WORDS 3
#define BLANKS " \t"
#define ANNOTATION_LENGTH (sizeof(ANNOTATION_KERNEL) - 1)

struct folded_reader {
	struct profile *profile;
	const char *name;
	uint32_t event;
	/* Each distinct frame's text, and its location under the same number. */
	struct intern texts;
	VEC(location_id) locations;
	VEC(location_id) stack;
	VEC(uint32_t) last_text_at_level;
	uint64_t total;
	size_t stacks, stacks_with_two_counts, fractions;
	size_t headings, first_heading;
	bool has_calls;
};

/* The number that ends the text, after a blank; or NULL. */
static char *final_number(char *text, size_t length)
{
	char *number = text + length;

	while (number > text && (isdigit((unsigned char)number[-1]) || number[-1] == '.'))
		number--;
	if (number == text || !isblank((unsigned char)number[-1]) ||
	    !isdigit((unsigned char)*number))
		return NULL;
	return strchr(number, '.') == strrchr(number, '.') ? number : NULL;
}

static bool parse_count(struct folded_reader *reader, const char *text, uint64_t *count,
			struct error *err)
{
	char *end;

	*count = strtoull(text, &end, 10);
	if (*end == '.' && end[1 + strspn(end + 1, "0")]) {
		reader->fractions++;
		*count = add_saturating(*count, end[1] >= '5');
	}
	reader->total = add_saturating(reader->total, *count);
	return reader->total <= INT64_MAX ||
	       error_set(err, "the counts add up to more than the limit of 2^63 - 1");
}

static location_id add_location(struct profile *profile, char *name, size_t length)
{
	char *annotation = name + length - (length > ANNOTATION_LENGTH ? ANNOTATION_LENGTH : 0);
	struct profile_location location = {0};

	if (equals(annotation, ANNOTATION_KERNEL))
		location.kind = CODE_CORE;
	else if (equals(annotation, ANNOTATION_JIT))
		location.kind = CODE_JIT;
	else if (equals(annotation, ANNOTATION_INLINED))
		location.flags = LOCATION_INLINED;
	if (location.kind || location.flags)
		*annotation = '\0';
	location.function = profile_add_string(profile, length ? name : PROFILE_UNKNOWN);
	return profile_add_location(profile, &location);
}

/* In a sorted file most frames repeat the line before, and comparing is cheaper than hashing. */
static uint32_t number_text(struct folded_reader *reader, const char *text, size_t length)
{
	size_t level = reader->stack.count;

	if (level == reader->last_text_at_level.count &&
	    !VEC_PUSH(&reader->last_text_at_level, INTERN_NONE))
		return INTERN_NONE;

	uint32_t *last = &reader->last_text_at_level.items[level];

	if (*last == INTERN_NONE || intern_size(&reader->texts, *last) != length ||
	    memcmp(intern_key(&reader->texts, *last), text, length) != 0)
		*last = intern_add(&reader->texts, text, length);
	return *last;
}

static bool push_frame(struct folded_reader *reader, char *text, size_t length, struct error *err)
{
	if (length > READER_NAME_BYTES)
		return error_set(err, "a name is longer than the limit of %zu bytes",
				 READER_NAME_BYTES);
	if (reader->stack.count == READER_STACK_DEPTH)
		return error_set(err, "the stack is deeper than the limit of %d frames",
				 READER_STACK_DEPTH);

	uint32_t id = number_text(reader, text, length);

	if (id == INTERN_NONE)
		return error_no_memory(err);
	text[length] = '\0';
	if (id == reader->locations.count &&
	    !VEC_PUSH(&reader->locations, add_location(reader->profile, text, length)))
		return error_no_memory(err);
	return VEC_PUSH(&reader->stack, reader->locations.items[id]) || error_no_memory(err);
}

/* `text` is the line up to its count. */
static bool add_stack(struct folded_reader *reader, char *text, char *end, uint64_t count,
		      struct error *err)
{
	struct profile_sample sample = {0};

	while (end > text && isblank((unsigned char)end[-1]))
		end--;
	*end = '\0';
	text += strspn(text, BLANKS);
	reader->stacks++;
	reader->stacks_with_two_counts += final_number(text, (size_t)(end - text)) != NULL;
	reader->stack.count = 0;
	for (char *stop; text <= end; text = stop + 1) {
		stop = strchrnul(text, ';');
		if (!push_frame(reader, text, (size_t)(stop - text), err))
			return false;
	}
	reader->has_calls |= reader->stack.count > 1;
	sample.event = reader->event;
	profile_split_stack(reader->profile, reader->stack.items, reader->stack.count, &sample);
	profile_add_sample(reader->profile, &sample, (struct sample_values){count});
	return true;
}

/* A thread's name can start with '#' too, but then frames or a count follow it. */
static bool is_comment(const char *text, bool has_count)
{
	return text[0] == '#' &&
	       (!has_count || (isblank((unsigned char)text[1]) && !strchr(text, ';')));
}

/*
 * Whether the text before a number is a title, as in "CPU profile of December 2024". A stack of one
 * frame can have blanks too, but is then a thread, perhaps with its IDs, or a signature.
 */
static bool is_prose(const char *text, const char *number)
{
	const char *ids = number - 1;
	size_t words = 0;

	if (strpbrk(text, ";([<") || number - text <= THREAD_NAME_BYTES + 1)
		return false;
	while (ids > text && (isdigit((unsigned char)ids[-1]) || ids[-1] == '/'))
		ids--;
	for (const char *at = text + 1; at < number; at++)
		words += *at == ' ' && at[-1] != ' ';
	return words >= PROSE_WORDS && (ids == text || ids[-1] != '-');
}

static bool refuse_countless(const struct line *line, struct error *err)
{
	const char *word = line->text + line->length;

	while (word > line->text && !isblank((unsigned char)word[-1]))
		word--;
	if (word > line->text && isdigit((unsigned char)word[strspn(word, "+-.")]) &&
	    !strchr(word, ';'))
		return error_set(err,
				 "'%.40s' is not a count; write plain digits, as in "
				 "'main;read;vfs_read 1200'",
				 word);
	return error_set(err, "no count at the end of the line; %s",
			 line->unterminated ? "the file looks cut short"
					    : "a folded stack reads 'main;read;vfs_read 12'");
}

static bool read_line(struct folded_reader *reader, const struct line *line, struct error *err)
{
	uint64_t count;

	if (strlen(line->text) != line->length)
		return error_set(err, "a NUL byte: the file is damaged, or is not a profile");

	char *number = final_number(line->text, line->length);
	bool may_be_heading = !reader->stacks && reader->headings < HEADING_LINES;

	if (is_comment(line->text, number))
		return true;
	if (number && !(may_be_heading && is_prose(line->text, number)))
		return parse_count(reader, number, &count, err) &&
		       add_stack(reader, line->text, number, count, err);
	if (may_be_heading && !strchr(line->text, ';')) {
		if (!reader->headings++)
			reader->first_heading = line->number;
		return true;
	}
	return refuse_countless(line, err);
}

static bool finish(const struct folded_reader *reader, const struct warnings *warnings,
		   struct error *err)
{
	if (reader->headings && !reader->stacks)
		return error_set(err,
				 "%s:%zu: not a profile: neither pprof nor folded stacks such as "
				 "'main;read;vfs_read 12'",
				 reader->name, reader->first_heading);
	if (reader->has_calls && reader->stacks_with_two_counts == reader->stacks)
		return error_set(err,
				 "%s has two counts on every line, so it is a comparison; "
				 "give the profiles that it was made from",
				 reader->name);
	if (reader->headings)
		warnings_add(warnings, "%s:%zu: not a stack; taken for a title", reader->name,
			     reader->first_heading);
	if (reader->fractions)
		warnings_add(warnings, "%s: counts with a fraction were rounded (%zu of them)",
			     reader->name, reader->fractions);
	return true;
}

static bool read_lines(struct folded_reader *reader, struct line_reader *lines, struct error *err)
{
	for (struct line line; line_reader_next(lines, &line);)
		if (!read_line(reader, &line, err))
			return error_prefix(err, "%s:%zu", reader->name, line.number);
	return line_reader_finish(lines, err);
}

static ssize_t read_input(void *input, char *buffer, size_t size, struct error *err)
{
	return input_read(input, buffer, size, err);
}

bool folded_read(struct input *input, const struct read_options *options, struct profile *profile,
		 struct error *err)
{
	if (options->events.count)
		return error_set(err, "%s is folded stacks, which name no event; try --focus",
				 input_name(input));

	struct line_limits limits = {READER_FOLDED_LINE_BYTES, READER_FOLDED_BYTES};
	struct profile_event event = {.unit = profile_add_string(profile, "samples")};
	struct folded_reader reader = {profile, input_name(input),
				       profile_add_event(profile, &event)};
	AUTO(line_reader_close) struct line_reader *lines = NULL;

	lines = line_reader_from_fn(read_input, input, reader.name, limits, err);

	bool read =
		lines && read_lines(&reader, lines, err) && finish(&reader, options->warnings, err);

	intern_clear(&reader.texts);
	VEC_FREE(&reader.locations);
	VEC_FREE(&reader.stack);
	VEC_FREE(&reader.last_text_at_level);
	return read;
}
