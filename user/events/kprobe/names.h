/* Which symbols a kprobe pattern means, given how compilers rename and split functions. */
#pragma once

#include <stddef.h>

enum kprobe_match {
	KPROBE_NO_MATCH,
	KPROBE_ENTRY, /* the function, or a clone of all of it: .isra, .constprop, .llvm */
	KPROBE_PART, /* the later half of a split function, which its first half calls */
};

/* `pattern` is a name or a glob. One with a dot in it is matched against the whole symbol. */
enum kprobe_match kprobe_name_match(const char *pattern, const char *symbol);

/* The length of the name in the source code. */
size_t kprobe_base_length(const char *symbol);
