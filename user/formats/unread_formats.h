/* Files that people take for profiles, and that we do not read. */
#pragma once

/* By a file's first bytes: what it is, and what to do about it. NULL if it is none of them. */
const char *unread_format_advice(const char *start);
