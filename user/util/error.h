/* Errors and warnings travel up as text; only user/cli prints them. */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define PRINTF_LIKE_VA(format_index) __attribute__((format(printf, format_index, 0)))

/* In a function whose last parameters are `format, ...`: prints them into an array. */
#define FORMAT_ARGUMENTS(array, format) \
	do { \
		va_list arguments_; \
		va_start(arguments_, format); \
		vsnprintf(array, sizeof(array), format, arguments_); \
		va_end(arguments_); \
	} while (0)

/* The values are the program's exit statuses. */
enum error_kind {
	ERROR_FAILURE = 1,
	ERROR_USAGE = 2,
	/* Standard output was closed, as by head(1). It is not printed, and looks like SIGPIPE. */
	ERROR_READER_LEFT = 141,
};

/* One line that names the thing, the cause and the way out. */
struct error {
	enum error_kind kind;
	int errno_value; /* 0 unless a system call failed */
	char message[1024];
};

PRINTF_LIKE(4)
void error_format(struct error *err, enum error_kind kind, int errno_value, const char *format,
		  ...);
PRINTF_LIKE(2) void error_format_prefix(struct error *err, const char *format, ...);

static inline bool error_false(void)
{
	return false;
}

/* All of these are false, so that a failing function can `return error_set(...)`. */
#define error_set(err, ...) (error_format(err, ERROR_FAILURE, 0, __VA_ARGS__), error_false())
#define error_usage(err, ...) (error_format(err, ERROR_USAGE, 0, __VA_ARGS__), error_false())
/* Appends ": " and errno's description. */
#define error_errno(err, ...) (error_format(err, ERROR_FAILURE, errno, __VA_ARGS__), error_false())
#define error_no_memory(err) error_set(err, "out of memory")
/* Puts context and ": " before an error that is already set. */
#define error_prefix(err, ...) (error_format_prefix(err, __VA_ARGS__), error_false())

/* In place of `err`, for a caller that does not need the reason. */
#define IGNORE_ERROR (&(struct error){0})

/* calloc() of one object. NULL sets the error. */
void *allocate_zeroed(size_t size, struct error *err);

/* Where problems that do not stop the work go. NULL, or a NULL `emit`, drops them. */
struct warnings {
	void (*emit)(void *context, const char *message);
	void *context;
};

PRINTF_LIKE(2) void warnings_add(const struct warnings *warnings, const char *format, ...);

/* For code that has more to tell the user than warnings. */
struct messages {
	const struct warnings *warnings;
	const struct warnings *notes; /* results, and failures besides the one that is returned */
	const struct warnings *progress; /* each replaces the one before, and "" erases it */
};
