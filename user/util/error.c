#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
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
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(fresh.message, sizeof(fresh.message), format, arguments);
	va_end(arguments);
	if (errno_value) {
		append(&fresh, ": ");
		append(&fresh, strerror_r(errno_value, description, sizeof(description)));
	}
	*err = fresh;
}

void error_format_prefix(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	append(err, ": ");
	append(err, cause.message);
}

void warnings_add(const struct warnings *warnings, const char *format, ...)
{
	struct error warning;
	va_list arguments;

	if (!warnings || !warnings->emit)
		return;
	va_start(arguments, format);
	vsnprintf(warning.message, sizeof(warning.message), format, arguments);
	va_end(arguments);
	warnings->emit(warnings->context, warning.message);
}
