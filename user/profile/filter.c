#include "profile/filter.h"

#include "profile/named.h"
#include "util/basics.h"

#include <ctype.h>
#include <limits.h>

#define UNNAMED_NAME_SIZE (NAME_MAX + sizeof("[]") + sizeof(struct unnamed_place))

enum verdict {
	JUDGED = 1,
	FOCUSED = 2,
	IGNORED = 4,
};

/* Remembers each verdict, so that a name is matched once however often it occurs. */
struct judge {
	const struct filter *filter;
	const struct profile *profile;
	uint8_t *of_string, *of_location;
	bool with_event;
};

/* The length of a piece that sets have and words do not: a-z, xyz, Rr or a sign. Or 0. */
static size_t piece_of_set(const char *at)
{
	size_t run = 1;

	if (!*at || *at == ']')
		return 0;
	if (at[1] == '-' && at[2] && at[2] != ']')
		return strlen("a-z");
	while (at[run] == at[run - 1] + 1 && at[run] != ']')
		run++;
	if (run >= strlen("xyz"))
		return run;
	if (at[0] != at[1] && tolower((unsigned char)at[0]) == tolower((unsigned char)at[1]))
		return strlen("Rr");
	return !isalpha((unsigned char)*at);
}

/* As in [^a], [[:upper:]], [a-z0-9_] and [xyz]. */
static bool is_set_of_letters(const char *inside)
{
	if (*inside == '^' || starts_with(inside, "[:"))
		return true;
	while (piece_of_set(inside))
		inside += piece_of_set(inside);
	return *inside == ']';
}

/* As expressions, [run queue] would match nearly every name, and [stress-ng]@0x10 be an error. */
static bool is_name_in_brackets(const char *pattern)
{
	const char *at = pattern;
	int open = 0;

	if (*at != '[' || is_set_of_letters(at + 1))
		return false;
	do
		open += (*at == '[') - (*at == ']');
	while (*++at && open);
	return !open && (!*at || starts_with(at, "@0x"));
}

bool pattern_list_add(pattern_list *list, const char *pattern, struct error *err)
{
	char cause[128];

	if (!VEC_RESERVE(list, list->count + 1))
		return error_no_memory(err);

	struct pattern *added = &list->items[list->count];

	*added = (struct pattern){pattern, !is_name_in_brackets(pattern)};

	int status = added->has_expression
			     ? regcomp(&added->expression, pattern, REG_EXTENDED | REG_NOSUB)
			     : 0;

	if (status == 0) {
		list->count++;
		return true;
	}
	regerror(status, &added->expression, cause, sizeof(cause));
	return error_usage(
		err, "'%s' is not a regular expression: %s; a \\ before a sign makes it plain text",
		pattern, cause);
}

static void pattern_list_clear(pattern_list *list)
{
	VEC_FOR_EACH(pattern, list)
		if (pattern->has_expression)
			regfree(&pattern->expression);
	VEC_FREE(list);
}

void filter_clear(struct filter *filter)
{
	pattern_list_clear(&filter->focus);
	pattern_list_clear(&filter->ignore);
}

static bool matches(const struct pattern *pattern, const char *name)
{
	return equals(pattern->text, name) ||
	       (pattern->has_expression && regexec(&pattern->expression, name, 0, NULL, 0) == 0);
}

static bool matches_any(const pattern_list *list, const char *name)
{
	VEC_FOR_EACH(pattern, list)
		if (matches(pattern, name))
			return true;
	return false;
}

/*
 * An unnamed function, such as [postgres]@0x4a3b20, is chosen by its name as tables print it. Other
 * patterns do not see the number, in which "add" could match by chance.
 */
static bool matches_unnamed(const pattern_list *list, const char *name)
{
	VEC_FOR_EACH(pattern, list)
		if (strstr(pattern->text, "@0x") && matches(pattern, name))
			return true;
	return false;
}

bool filter_focuses_on(const struct filter *filter, const struct named_frame *frame)
{
	char name[UNNAMED_NAME_SIZE];
	const char *place = frame->is_unnamed ? strrchr(frame->name, '@') : NULL;

	if (!frame->function)
		return false;
	if (place)
		snprintf(name, sizeof(name), "%s%.*s", frame->function, (int)strcspn(place, "+ _"),
			 place);
	return matches_any(&filter->focus, frame->function) ||
	       (place && matches_unnamed(&filter->focus, name));
}

static uint8_t judge_string(const struct judge *judge, string_id id)
{
	if (id && !judge->of_string[id]) {
		const char *name = profile_string(judge->profile, id);

		judge->of_string[id] = JUDGED |
				       (matches_any(&judge->filter->focus, name) ? FOCUSED : 0) |
				       (matches_any(&judge->filter->ignore, name) ? IGNORED : 0);
	}
	return judge->of_string[id];
}

static uint8_t judge_unnamed(const struct judge *judge, location_id id)
{
	struct unnamed_place place = unnamed_place(judge->profile, id);
	char name[UNNAMED_NAME_SIZE];

	if (!*place.text)
		return 0;
	snprintf(name, sizeof(name), "%s%s",
		 profile_string(judge->profile, shown_function(judge->profile, id)), place.text);
	return (matches_unnamed(&judge->filter->focus, name) ? FOCUSED : 0) |
	       (matches_unnamed(&judge->filter->ignore, name) ? IGNORED : 0);
}

static uint8_t judge_location(const struct judge *judge, location_id id)
{
	uint8_t *verdict = &judge->of_location[id];
	size_t count;

	if (*verdict)
		return *verdict;

	const struct profile_line *lines = profile_lines(judge->profile, id, &count);

	*verdict = JUDGED | judge_string(judge, shown_function(judge->profile, id)) |
		   judge_unnamed(judge, id);
	for (size_t inlined = 0; inlined + 1 < count; inlined++)
		*verdict |= judge_string(judge, lines[inlined].function);
	return *verdict;
}

static bool stays(const struct judge *judge, const struct profile_sample *sample)
{
	uint8_t verdict = 0;

	for (enum label label = 0; label < LABEL_KINDS; label++)
		if (label_kinds[label].is_text)
			verdict |= judge_string(judge, sample->labels[label]);
	if (judge->with_event)
		verdict |= judge_string(judge, judge->profile->events.items[sample->event].name);
	for (enum stack_part part = 0; part < STACK_PARTS; part++) {
		size_t depth;
		const location_id *frames =
			profile_stack(judge->profile, sample->parts[part], &depth);

		for (size_t i = 0; i < depth; i++)
			verdict |= judge_location(judge, frames[i]);
	}
	return !(verdict & IGNORED) && ((verdict & FOCUSED) || !judge->filter->focus.count);
}

bool *filter_choose(const struct filter *filter, const struct profile *profile, struct error *err)
{
	AUTO_FREE uint8_t *of_string = calloc(intern_count(&profile->strings), 1);
	AUTO_FREE uint8_t *of_location = calloc(profile_location_count(profile), 1);
	AUTO_FREE bool *chosen = calloc(profile_sample_count(profile) + 1, sizeof(*chosen));
	struct judge judge = {filter, profile, of_string, of_location, stacks_name_event(profile)};

	if (!of_string || !of_location || !chosen) {
		error_no_memory(err);
		return NULL;
	}
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		chosen[i] = stays(&judge, profile_sample(profile, i));
	return TAKE(chosen);
}
