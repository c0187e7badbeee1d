#include "track/user/jit_context.h"

/*
 * Nothing is drained while a file is read. Large ones together get one part in READING_SHARE of
 * the time, and READING_BURST_NS at a stretch.
 */
#define READING_SHARE 4
#define READING_BURST_NS (250 * NS_PER_MS)

bool jit_may_read(struct jit_context *context, const char *what, pid_t pid)
{
	if (context->paid_until_ns <=
	    clock_ns(CLOCK_MONOTONIC) + (READING_SHARE - 1) * READING_BURST_NS)
		return true;
	if (!context->warned_of_size)
		warnings_add(context->warnings,
			     "%s of process %d is too large to read at once, so its generated code "
			     "has no names until that is done",
			     what, pid);
	context->warned_of_size = true;
	return false;
}

void jit_pay_for_reading(struct jit_context *context, uint64_t since_ns)
{
	context->paid_until_ns = MAX(context->paid_until_ns, since_ns) +
				 (clock_ns(CLOCK_MONOTONIC) - since_ns) * READING_SHARE;
}
