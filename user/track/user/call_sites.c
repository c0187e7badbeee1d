#include "track/user/call_sites.h"

unsigned int site_traits_in(const struct user_mapping *mapping, uint64_t address)
{
	struct binary *binary = backing_use(mapping->backing);

	return binary ? binary_traits_at(binary, mapping_file_offset(mapping, address))
		      : SITE_AFTER_CALL;
}

struct go_site go_site_in(const struct user_mapping *mapping, uint64_t address)
{
	struct binary *binary = backing_use(mapping->backing);

	return binary ? binary_go_site(binary, mapping_file_offset(mapping, address))
		      : (struct go_site){GO_NOT_GO, -1};
}

/* A real caller's address follows a call, unless a signal came in between. */
bool accept_caller(struct callee *callee, const struct user_mapping *mapping, uint64_t address,
		   bool *is_return)
{
	bool was_interrupted = (callee->traits & SITE_SIGNAL_RETURN) || callee->role == GO_INJECTED;
	unsigned int traits = site_traits_in(mapping, address);

	callee->has_rescheduled |= callee->role == GO_RESCHEDULES;
	/* Older Go keeps a frame pointer into a goroutine that may be running elsewhere by now. */
	if (callee->role == GO_YIELDS ||
	    (callee->role == GO_GROWS_STACK && callee->has_rescheduled))
		return false;
	if (!was_interrupted && !(traits & (SITE_AFTER_CALL | SITE_SIGNAL_RETURN)))
		return false;
	*is_return = (traits & SITE_AFTER_CALL) && !(traits & SITE_SIGNAL_RETURN);
	callee->traits = traits;
	callee->role = go_site_in(mapping, address - *is_return).role;
	return true;
}
