/* The secret that a server wants. No message ever holds it. */
#pragma once

#include "util/error.h"

#define CREDENTIALS_MAX_BYTES 16384

enum credentials_kind {
	CREDENTIALS_NONE,
	CREDENTIALS_BASIC,
	CREDENTIALS_BEARER,
};

struct credentials {
	enum credentials_kind kind;
	char text[CREDENTIALS_MAX_BYTES + 1]; /* USER:PASSWORD, or the token */
};

/*
 * Reads USER:PASSWORD, TOKEN or "Bearer TOKEN". `source` names the text in errors. A failure leaves
 * `credentials` as they were.
 */
bool credentials_parse(struct credentials *credentials, const char *text, const char *source,
		       struct error *err);
bool credentials_read(struct credentials *credentials, const char *path, struct error *err);

/* Whether `text`, a server's answer, seems to repeat them. */
bool credentials_appear_in(const struct credentials *credentials, const char *text);
