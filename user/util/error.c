#include "util/error.h"

#include <stdlib.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
	size_t used = strlen(err->message);
	size_t length = strnlen(text, sizeof(err->message) - used - 1);

	memcpy(err->message + used, text, length);
	err->message[used + length] = '\0';
}

void error_format(struct error *err, enum error_kind kind, int errno_value, const char *format, ...)
{
	/* A copy, because an argument may be the old message. */
	struct error fresh = {.kind = kind, .errno_value = errno_value};
	char description[128];

	FORMAT_ARGUMENTS(fresh.message, format);
	if (errno_value) {
		append(&fresh, ": ");
		append(&fresh, strerror_r(errno_value, description, sizeof(description)));
	}
	*err = fresh;
}

void error_format_prefix(struct error *err, const char *format, ...)
{
	struct error cause = *err;

	FORMAT_ARGUMENTS(err->message, format);
	append(err, ": ");
	append(err, cause.message);
}

void *allocate_zeroed(size_t size, struct error *err)
{
	void *object = calloc(1, size);

	if (!object)
		error_no_memory(err);
	return object;
}

void warnings_add(const struct warnings *warnings, const char *format, ...)
{
	struct error warning;

	if (!warnings || !warnings->emit)
		return;
	FORMAT_ARGUMENTS(warning.message, format);
	warnings->emit(warnings->context, warning.message);
}
