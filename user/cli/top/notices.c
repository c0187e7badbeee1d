#include "cli/top/notices.h"

#include "cli/diagnostics.h"
#include "util/basics.h"

#include <stdio.h>

void notices_add(void *context, const char *message)
{
	struct notices *notices = context;
	const size_t size = sizeof(notices->messages[0]);

	for (size_t i = 0; i < notices->count; i++)
		if (equals(notices->messages[i], message))
			return;
	if (notices->count == NOTICES_KEPT) {
		memmove(notices->messages, notices->messages + 1, --notices->count * size);
		notices->forgotten++;
	}
	snprintf(notices->messages[notices->count++], size, "%s", message);
}

void notices_print(const struct notices *notices)
{
	if (notices->forgotten)
		warnings_add(&stderr_warnings, "%zu earlier warnings are left out",
			     notices->forgotten);
	for (size_t i = 0; i < notices->count; i++)
		warnings_add(&stderr_warnings, "%s", notices->messages[i]);
}
