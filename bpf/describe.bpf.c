/* Never attached: a test run asks the kernel to describe an address as "NAME+OFFSET/SIZE". */
#include "core/environment.h"

/* KSYM_SYMBOL_LEN, rounded up. */
char description[768];

SEC("raw_tp")
int describe(const struct bpf_raw_tracepoint_args *context)
{
	static const char format[] = "%pS";
	__u64 address = context->args[0];

	return bpf_snprintf(description, sizeof(description), format, &address, sizeof(address)) <
	       0;
}
