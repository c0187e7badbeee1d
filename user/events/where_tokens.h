/* Splits a --where expression into tokens. */
#pragma once

#include "shared/field_program.h"
#include "util/error.h"

#include <stddef.h>

enum token_kind {
	TOKEN_END,
	TOKEN_WORD, /* a name or a number */
	TOKEN_STRING, /* in quotes */
	TOKEN_OR,
	TOKEN_AND,
	TOKEN_NOT,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_MASK,
	/* The rest are comparisons. */
	TOKEN_EQUAL,
	TOKEN_UNEQUAL,
	TOKEN_MATCH,
	TOKEN_LESS,
	TOKEN_AT_MOST,
	TOKEN_GREATER,
	TOKEN_AT_LEAST,
};

/* The current token. Set `source`, and call token_next() for the first. A copy can look ahead. */
struct token {
	const char *source;
	size_t start, end;
	enum token_kind kind;
	char text[FIELD_MAX_STRING + 1]; /* of a word, or of a string without quotes and escapes */
};

bool token_next(struct token *token, struct error *err);

/* A usage error that says where the token is. Always false. */
PRINTF_LIKE(3)
bool token_error(const struct token *token, struct error *err, const char *format, ...);
