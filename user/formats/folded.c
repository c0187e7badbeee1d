/*
 * Writes folded stacks: "root;caller;leaf COUNT", a line each, in byte order. A comparison has two
 * counts: before, as scaled_baseline() gives it, and after.
 */
#include "formats/format.h"

#include "profile/stack_order.h"
#include "util/basics.h"

#include <ctype.h>
#include <inttypes.h>

#define COUNTS_SIZE sizeof(" 18446744073709551615 18446744073709551615\n")

/*
 * A frame as it is written. Of N frames, token I is frame I as a leaf, and token N + I is the same
 * with a semicolon after it: the order of the tokens is then the order of the text.
 */
struct token {
	char *text;
	size_t length;
};

struct folder {
	const struct named_profile *named;
	struct token *tokens;
	VEC(char) line;
};

/* Readers take such an ending for a count. */
static char *space_before_number(char *name)
{
	char *space = strrchr(name, ' ');

	if (!space || !isdigit((unsigned char)space[1]))
		return NULL;
	return space[1 + strspn(space + 1, "0123456789.")] ? NULL : space;
}

/* The format has no escapes, so whatever a reader would take for syntax is replaced. */
static void make_safe(char *name, size_t length)
{
	for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	if (name[0] == '#')
		name[0] = '?';
	if (name[0] == ' ')
		name[0] = '_';
	if (length && name[length - 1] == ' ')
		name[length - 1] = '_';

	char *space = space_before_number(name);

	if (space)
		*space = '_';
}

/* Gives the memory that the tokens point into. */
static char *make_tokens(const struct named_profile *named, struct token *tokens)
{
	size_t size = 1;

	VEC_FOR_EACH(frame, &named->frames)
		size += strlen(frame->name) + 1;

	char *pool = malloc(size), *text = pool;

	for (size_t i = 0; pool && i < named->frames.count; i++) {
		size_t length = (size_t)(stpcpy(text, named->frames.items[i].name) - text);

		make_safe(text, length);
		text[length] = ';';
		tokens[i] = (struct token){text, length};
		tokens[named->frames.count + i] = (struct token){text, length + 1};
		text += length + 1;
	}
	return pool;
}

static int order_tokens(uint32_t left, uint32_t right, const void *tokens)
{
	const struct token *a = (const struct token *)tokens + left;
	const struct token *b = (const struct token *)tokens + right;
	int order = memcmp(a->text, b->text, MIN(a->length, b->length));

	return order ? order : COMPARE(a->length, b->length);
}

static bool format_line(struct folder *folder, const struct named_stack *stack)
{
	const struct named_profile *named = folder->named;
	size_t used = 0;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct token *token = &folder->tokens[stack->frames[i]];

		if (!VEC_RESERVE(&folder->line, used + token->length + COUNTS_SIZE))
			return false;
		memcpy(folder->line.items + used, token->text, token->length + 1);
		used += token->length + 1;
	}
	/* The first count's space takes the last semicolon's place. */
	char *end = folder->line.items + used - 1;

	if (named->is_comparison) {
		struct named_profile part =
			named_part(named, named->frames.items[stack->frames[0]].measure);

		end += sprintf(end, " %" PRIu64, scaled_baseline(&part, stack->baseline));
	}
	end += sprintf(end, " %" PRIu64 "\n", stack->value);
	folder->line.count = (size_t)(end - folder->line.items);
	return true;
}

static bool write_sorted(FILE *out, struct folder *folder)
{
	const struct named_profile *named = folder->named;
	size_t frames = named->frames.count, count = named->stacks.count;
	AUTO_FREE uint32_t *ranks = ranks_new(2 * frames, order_tokens, folder->tokens);
	AUTO_FREE struct named_stack *stacks = NULL;

	if (!ranks)
		return false;
	stacks = stacks_sorted(named->stacks.items, &count,
			       (struct frame_ranks){.as_leaf = ranks, .as_caller = ranks + frames},
			       NULL);
	if (!stacks)
		return false;
	for (size_t i = 0; i < count && !ferror(out); i++) {
		if (!format_line(folder, &stacks[i]))
			return false;
		fwrite(folder->line.items, 1, folder->line.count, out);
	}
	return true;
}

bool folded_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;

	if (!named->stacks.count)
		return true;

	AUTO_FREE struct token *tokens = calloc(2 * named->frames.count, sizeof(*tokens));
	AUTO_FREE char *pool = tokens ? make_tokens(named, tokens) : NULL;
	struct folder folder = {named, tokens};
	bool written = pool && write_sorted(out, &folder);

	VEC_FREE(&folder.line);
	return written || error_no_memory(err);
}
