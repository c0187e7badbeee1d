/* Undoes what terminals, syslog, JSON, Markdown and web pages do to a log that passes through. */
#pragma once

#include <stddef.h>

/* `text` has a NUL after its end, as `plain` will. It never grows; this gives its new length. */
size_t log_plain_text(const char *text, size_t length, char *plain);
