/* Everything that the program says on standard error. Untrusted names in it stay text. */
#pragma once

#include "util/error.h"

/* Prints "kprobe-prof: warning: ...". */
extern const struct warnings stderr_warnings;

/* The same for warnings, say() for notes, and one line of the terminal for progress. */
extern const struct messages stderr_messages;

/* Prints "kprobe-prof: ...". */
PRINTF_LIKE(1) void say(const char *format, ...);

/* Prints the error, and gives its exit status. */
int report_error(const struct error *err);
/* Flushes standard output, and gives the exit status. */
int finish_stdout(void);
/* Describes, from errno, a failure to write to standard output. */
void error_of_stdout(struct error *err);
