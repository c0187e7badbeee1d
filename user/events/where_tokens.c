#include "events/where_tokens.h"

#include "util/basics.h"

#include <ctype.h>

#define QUOTED_IN_ERRORS 24

/* An operator comes before any that is a prefix of it. */
static const struct {
	const char *text;
	enum token_kind kind;
} operators[] = {
	{"||", TOKEN_OR},      {"&&", TOKEN_AND},      {"==", TOKEN_EQUAL}, {"!=", TOKEN_UNEQUAL},
	{"<=", TOKEN_AT_MOST}, {">=", TOKEN_AT_LEAST}, {"<", TOKEN_LESS},   {">", TOKEN_GREATER},
	{"~", TOKEN_MATCH},    {"!", TOKEN_NOT},       {"&", TOKEN_MASK},   {"(", TOKEN_OPEN},
	{")", TOKEN_CLOSE},
};

bool token_error(const struct token *token, struct error *err, const char *format, ...)
{
	const char *rest = token->source + token->start;
	char problem[sizeof(err->message)];

	FORMAT_ARGUMENTS(problem, format);
	if (!*rest)
		return error_usage(err, "at the end: %s", problem);
	return error_usage(err, "at column %zu ('%.*s%s'): %s", token->start + 1, QUOTED_IN_ERRORS,
			   rest, strlen(rest) > QUOTED_IN_ERRORS ? "..." : "", problem);
}

static bool append(struct token *token, size_t *length, char character, struct error *err)
{
	if (*length == FIELD_MAX_STRING)
		return token_error(token, err, "this is longer than the limit of %d bytes",
				   FIELD_MAX_STRING);
	token->text[(*length)++] = character;
	token->text[*length] = '\0';
	return true;
}

static bool read_string(struct token *token, struct error *err)
{
	const char *source = token->source;
	char quote = source[token->end++];
	size_t length = 0;

	token->kind = TOKEN_STRING;
	for (char next; (next = source[token->end++]) != quote;) {
		if (!next)
			return token_error(token, err, "the string has no closing %c", quote);
		if (next == '\\') {
			next = source[token->end++];
			if (!next || !strchr("\\\"'", next))
				return token_error(token, err,
						   "only a quote or a backslash can follow a "
						   "backslash");
		}
		if (!append(token, &length, next, err))
			return false;
	}
	return true;
}

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '-' ||
	       character == ':';
}

static bool read_word(struct token *token, struct error *err)
{
	size_t length = 0;

	token->kind = TOKEN_WORD;
	while (is_in_word(token->source[token->end]))
		if (!append(token, &length, token->source[token->end++], err))
			return false;
	return true;
}

bool token_next(struct token *token, struct error *err)
{
	token->end += strspn(token->source + token->end, " \t\r\n");
	token->start = token->end;
	token->kind = TOKEN_END;
	token->text[0] = '\0';

	const char *rest = token->source + token->start;

	if (!*rest)
		return true;
	if (*rest == '"' || *rest == '\'')
		return read_string(token, err);
	if (is_in_word(*rest))
		return read_word(token, err);
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (starts_with(rest, operators[i].text)) {
			token->kind = operators[i].kind;
			token->end += strlen(operators[i].text);
			return true;
		}
	}
	if (*rest == '=' || *rest == '|')
		return token_error(token, err, "write '%c%c'", *rest, *rest);
	return token_error(token, err,
			   "this is no operator; if it is part of a string, quote that");
}
