#include "cli/diagnostics.h"

#include "util/text.h"

#include <stdio.h>
#include <unistd.h>

#define PREFIX "kprobe-prof: "
#define ERASE_LINE "\r\033[K"
#define LONGEST_MESSAGE 2048

/* Atomic, because warnings also come from the thread that pushes profiles. */
static _Atomic bool progress_is_shown;

static void clear_progress(void)
{
	if (progress_is_shown)
		fputs(ERASE_LINE, stderr);
	progress_is_shown = false;
}

void say(const char *format, ...)
{
	char message[LONGEST_MESSAGE];

	FORMAT_ARGUMENTS(message, format);
	text_make_printable(message);
	clear_progress();
	fprintf(stderr, PREFIX "%s\n", message);
}

static void say_progress(void *context, const char *message)
{
	(void)context;
	if (!*message) {
		clear_progress();
	} else if (isatty(STDERR_FILENO)) {
		fprintf(stderr, ERASE_LINE PREFIX "%s", message);
		progress_is_shown = true;
	}
}

static void say_note(void *context, const char *message)
{
	(void)context;
	say("%s", message);
}

static void say_warning(void *context, const char *message)
{
	(void)context;
	say("warning: %s", message);
}

const struct warnings stderr_warnings = {.emit = say_warning};
const struct messages stderr_messages = {&stderr_warnings, &(const struct warnings){say_note},
					 &(const struct warnings){say_progress}};

int report_error(const struct error *err)
{
	if (err->kind != ERROR_READER_LEFT)
		say("%s", err->message);
	return (int)err->kind;
}

void error_of_stdout(struct error *err)
{
	error_errno(err, "cannot write to standard output");
	if (err->errno_value == EPIPE)
		err->kind = ERROR_READER_LEFT;
}

int finish_stdout(void)
{
	struct error err;

	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	error_of_stdout(&err);
	return report_error(&err);
}
