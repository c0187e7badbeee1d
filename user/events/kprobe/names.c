#include "events/kprobe/names.h"

#include "events/globs.h"
#include "util/basics.h"

#include <stdio.h>

#define LONGEST_SYMBOL 512

size_t kprobe_base_length(const char *symbol)
{
	return strcspn(symbol, ".");
}

/* Code that is jumped or fallen into, not called. */
static bool is_fragment(const char *symbol)
{
	return strstr(symbol, ".cold") || starts_with(symbol, "__pfx_") ||
	       starts_with(symbol, "__cfi_");
}

enum kprobe_match kprobe_name_match(const char *pattern, const char *symbol)
{
	size_t length = kprobe_base_length(symbol);
	char base[LONGEST_SYMBOL];

	if (!symbol[length] || strchr(pattern, '.'))
		return glob_matches(pattern, symbol) && !is_fragment(symbol) ? KPROBE_ENTRY
									     : KPROBE_NO_MATCH;
	snprintf(base, sizeof(base), "%.*s", (int)length, symbol);
	if (!length || !glob_matches(pattern, base) || is_fragment(symbol))
		return KPROBE_NO_MATCH;
	return strstr(symbol, ".part.") ? KPROBE_PART : KPROBE_ENTRY;
}
