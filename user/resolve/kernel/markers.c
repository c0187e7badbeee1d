#include "resolve/kernel/markers.h"

#include "resolve/kernel/symbol_names.h"
#include "util/basics.h"

void markers_clear(struct markers *markers)
{
	intern_clear(&markers->names);
	VEC_FREE(&markers->addresses);
}

bool markers_note(struct markers *markers, const char *name, uint64_t address)
{
	if (!symbol_may_be_marker(name))
		return true;
	if (!VEC_RESERVE(&markers->addresses, markers->addresses.count + 1))
		return false;

	uint32_t id = intern_add(&markers->names, name, strlen(name));

	if (id == markers->addresses.count)
		markers->addresses.items[markers->addresses.count++] = address;
	return id != INTERN_NONE;
}

bool markers_find(const struct markers *markers, const char *name, uint64_t *address)
{
	uint32_t id = intern_find(&markers->names, name, strlen(name));

	if (id == INTERN_NONE)
		return false;
	*address = markers->addresses.items[id];
	return true;
}

struct anchor markers_anchor(const struct markers *markers)
{
	/* _text is missing on some arm64 kernels, and absolute on parisc. */
	static const char *const candidates[] = {"_stext", "_text", "_etext", "_sinittext"};
	struct anchor anchor = {0};

	for (size_t i = 0; !anchor.name && i < ARRAY_SIZE(candidates); i++)
		if (markers_find(markers, candidates[i], &anchor.address))
			anchor.name = candidates[i];
	return anchor;
}
