/* Everything that the program says on standard error. Untrusted names in it stay text. */
#pragma once

#include "util/error.h"

/* Prints "kprobe-prof: warning: ...". */
extern const struct warnings stderr_warnings;

/* Prints "kprobe-prof: ...". */
PRINTF_LIKE(1) void say(const char *format, ...);
/* Shows a line that the next one replaces, if standard error is a terminal. */
PRINTF_LIKE(1) void say_progress(const char *format, ...);
void clear_progress(void);

/* Prints the error, and gives its exit status. */
int report_error(const struct error *err);
/* Flushes standard output, and gives the exit status. */
int finish_stdout(void);
