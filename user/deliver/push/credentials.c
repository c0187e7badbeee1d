#include "deliver/push/credentials.h"

#include "util/line_reader.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BEARER "Bearer "
#define BASIC "Basic "
#define BLANKS " \t\r\n"
/* We keep only the start of a server's answer, so a secret is recognised by its first bytes. */
#define TELLING_BYTES 8
#define FORMS "write one line, USER:PASSWORD or a bearer token"

bool credentials_parse(struct credentials *credentials, const char *text, const char *source,
		       struct error *err)
{
	text += strspn(text, BLANKS);

	bool says_bearer = strncasecmp(text, BEARER, strlen(BEARER)) == 0;

	if (says_bearer)
		text += strlen(BEARER) + strspn(text + strlen(BEARER), BLANKS);

	size_t length = strlen(text);
	bool is_basic = !says_bearer && strchr(text, ':');

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	if (!length)
		return error_set(err, "%s holds no credentials; " FORMS, source);
	if (length > CREDENTIALS_MAX_BYTES)
		return error_set(err, "%s is longer than the limit of %d bytes; " FORMS, source,
				 CREDENTIALS_MAX_BYTES);
	for (size_t i = 0; i < length; i++)
		if (iscntrl((unsigned char)text[i]) || (text[i] == ' ' && !is_basic))
			return error_set(err, "%s has a stray space or control character; " FORMS,
					 source);
	credentials->kind = is_basic ? CREDENTIALS_BASIC : CREDENTIALS_BEARER;
	memcpy(credentials->text, text, length);
	credentials->text[length] = '\0';
	return true;
}

bool credentials_read(struct credentials *credentials, const char *path, struct error *err)
{
	struct line_limits limits = {CREDENTIALS_MAX_BYTES, (size_t)2 * CREDENTIALS_MAX_BYTES};
	AUTO(line_reader_close) struct line_reader *lines = line_reader_open(path, limits, err);
	struct credentials found;
	struct line line;

	if (!lines)
		return false;

	bool has_line = line_reader_next(lines, &line);

	if (!line_reader_finish(lines, err) ||
	    !credentials_parse(&found, has_line ? line.text : "", path, err))
		return false;
	if (line_reader_next(lines, &line))
		return error_set(err, "%s has more than one line; " FORMS, path);
	*credentials = found;
	return true;
}

bool credentials_appear_in(const struct credentials *credentials, const char *text)
{
	if (credentials->kind == CREDENTIALS_NONE)
		return false;

	bool is_basic = credentials->kind == CREDENTIALS_BASIC;
	const char *secret = is_basic ? strchr(credentials->text, ':') + 1 : credentials->text;

	/* An echo of the header has the scheme's name, and a password there is in base64. */
	return memmem(text, strlen(text), secret, strnlen(secret, TELLING_BYTES)) ||
	       strcasestr(text, is_basic ? BASIC : BEARER);
}
