#include "track/user/address_space.h"

#include "util/basics.h"

struct held_mapping {
	struct user_mapping mapping;
	bool is_partly_covered; /* by a later one */
};

static void release_mapping(void *payload)
{
	struct held_mapping *held = payload;

	backing_release(held->mapping.backing);
	free(held);
}

void address_space_clear(struct address_space *space)
{
	segment_map_clear(&space->map, release_mapping);
	VEC_FREE(&space->exec_times);
}

const struct user_mapping *claimed_mapping(const struct claim *claim)
{
	return claim ? &((const struct held_mapping *)claim->payload)->mapping : NULL;
}

bool mappings_agree(const struct user_mapping *a, const struct user_mapping *b)
{
	return a->backing == b->backing &&
	       (a->backing->is_generated || a->start - a->file_offset == b->start - b->file_offset);
}

/* Each mprotect() reports its range anew, and so does loading the same library again. */
static bool is_known(const struct address_space *space, const struct user_mapping *mapping,
		     uint64_t time_ns)
{
	const struct claim *claim =
		segment_map_find(&space->map, mapping->start, time_ns, time_ns).claim;
	const struct held_mapping *held = claim ? claim->payload : NULL;

	return held && claim->died == SEGMENT_FOREVER && claim->end >= mapping->end &&
	       !held->is_partly_covered && mappings_agree(&held->mapping, mapping);
}

static bool lies_within(const struct claim *claim, const void *context)
{
	const struct user_mapping *range = context;

	return claim->start >= range->start && claim->end <= range->end;
}

static bool is_displaced(const struct claim *claim, const void *context)
{
	struct held_mapping *held = claim->payload;

	if (!mappings_agree(&held->mapping, context))
		held->is_partly_covered = true;
	return lies_within(claim, context);
}

bool address_space_map(struct address_space *space, const struct user_mapping *mapping,
		       uint64_t time_ns)
{
	if (is_known(space, mapping, time_ns))
		return true;

	AUTO_FREE struct held_mapping *held = malloc(sizeof(*held));

	if (!held)
		return false;
	*held = (struct held_mapping){*mapping};
	segment_map_end(&space->map, mapping->start, mapping->end, time_ns, is_displaced, mapping);
	if (!segment_map_add(&space->map, &(struct claim){.start = mapping->start,
							  .end = mapping->end,
							  .born = time_ns,
							  .died = SEGMENT_FOREVER,
							  .priority = space->map.added,
							  .payload = held}))
		return false;
	backing_hold(TAKE(held)->mapping.backing);
	return true;
}

void address_space_unmap_within(struct address_space *space, uint64_t start, uint64_t end,
				uint64_t time_ns)
{
	segment_map_end(&space->map, start, end, time_ns, lies_within,
			&(struct user_mapping){start, end});
}

void address_space_unmap_all(struct address_space *space, uint64_t time_ns)
{
	segment_map_end(&space->map, 0, UINT64_MAX, time_ns, NULL, NULL);
}

bool address_space_exec(struct address_space *space, uint64_t time_ns)
{
	address_space_unmap_all(space, time_ns);
	return VEC_PUSH(&space->exec_times, time_ns);
}

void address_space_forget_before(struct address_space *space, uint64_t time_ns)
{
	size_t kept = 0;

	segment_map_forget(&space->map, time_ns, release_mapping);
	VEC_FOR_EACH(exec_ns, &space->exec_times)
		if (*exec_ns > time_ns)
			space->exec_times.items[kept++] = *exec_ns;
	space->exec_times.count = kept;
}

static const struct user_mapping *find_at(const struct address_space *space, uint64_t address,
					  uint64_t time_ns)
{
	return claimed_mapping(segment_map_find(&space->map, address, time_ns, time_ns).claim);
}

const struct user_mapping *address_space_find(const struct address_space *space, uint64_t address,
					      struct time_span span, bool *ambiguous)
{
	struct claim_match match =
		segment_map_find(&space->map, address, span.first_ns, span.last_ns);

	*ambiguous = match.ambiguous;
	if (!match.ambiguous)
		return claimed_mapping(match.claim);

	/* A JIT compiler's memory is reported in ever new pieces, and one file names them all. */
	const struct user_mapping *first = find_at(space, address, span.first_ns);
	const struct user_mapping *last = find_at(space, address, span.last_ns);

	*ambiguous =
		!first || !last || first->backing != last->backing || !last->backing->is_generated;
	return *ambiguous ? NULL : last;
}
