#include "track/user/address_space.h"

#include "util/basics.h"

/* A lookup goes from child to parent. A fork that would make the chain longer copies instead. */
#define MAX_ANCESTORS 16
/* Only a claim on the whole address space covers this. */
#define TOP_ADDRESS (UINT64_MAX - 1)

struct inheritance {
	struct address_space *parent;
	uint64_t forked_ns;
	unsigned int ancestors;
	LIST_ENTRY(inheritance) link;
};

/* A claim's payload. An inheritance covers every address, and its backing is the generated code. */
struct held_mapping {
	struct user_mapping mapping;
	struct inheritance from; /* `parent` is NULL unless it is one */
	bool is_partly_covered; /* by a later one */
};

static void leave_parent(struct inheritance *from)
{
	if (from->parent)
		LIST_REMOVE(from, link);
	from->parent = NULL;
}

static void release_mapping(void *payload)
{
	struct held_mapping *held = payload;

	leave_parent(&held->from);
	backing_release(held->mapping.backing);
	free(held);
}

void address_space_clear(struct address_space *space)
{
	while (!LIST_EMPTY(&space->heirs))
		leave_parent(LIST_FIRST(&space->heirs));
	segment_map_clear(&space->map, release_mapping);
	VEC_FREE(&space->exec_times);
	VEC_FREE(&space->held_times);
}

static bool is_generated(const struct user_mapping *mapping)
{
	return mapping->backing && mapping->backing->is_generated;
}

bool mappings_agree(const struct user_mapping *a, const struct user_mapping *b)
{
	return a->backing == b->backing &&
	       (is_generated(a) ? a->inode == b->inode
				: a->start - a->file_offset == b->start - b->file_offset);
}

static bool is_inheritance(const struct held_mapping *held)
{
	return held->from.ancestors;
}

/* Each mprotect() reports its range anew, and so does loading the same library again. */
static bool is_known(const struct address_space *space, const struct user_mapping *mapping,
		     uint64_t time_ns)
{
	const struct claim *claim =
		segment_map_find(&space->map, mapping->start, time_ns, time_ns).claim;
	const struct held_mapping *held = claim ? claim->payload : NULL;

	return held && claim->died == SEGMENT_FOREVER && claim->end >= mapping->end &&
	       !is_inheritance(held) && !held->is_partly_covered &&
	       mappings_agree(&held->mapping, mapping);
}

static bool lies_within(const struct claim *claim, const void *context)
{
	const struct user_mapping *range = context;

	return claim->start >= range->start && claim->end <= range->end;
}

static bool is_displaced(const struct claim *claim, const void *context)
{
	struct held_mapping *held = claim->payload;

	if (is_inheritance(held) || !mappings_agree(&held->mapping, context))
		held->is_partly_covered = true;
	return lies_within(claim, context);
}

static struct held_mapping *add_claim(struct address_space *space,
				      const struct user_mapping *mapping, uint64_t time_ns)
{
	AUTO_FREE struct held_mapping *held = malloc(sizeof(*held));

	if (!held)
		return NULL;
	*held = (struct held_mapping){*mapping};
	if (!segment_map_add(&space->map, &(struct claim){.start = mapping->start,
							  .end = mapping->end,
							  .born = time_ns,
							  .died = SEGMENT_FOREVER,
							  .priority = space->map.added,
							  .payload = held}))
		return NULL;
	backing_hold(mapping->backing);
	return TAKE(held);
}

bool address_space_map(struct address_space *space, const struct user_mapping *mapping,
		       uint64_t time_ns)
{
	if (is_known(space, mapping, time_ns))
		return true;
	segment_map_end(&space->map, mapping->start, mapping->end, time_ns, is_displaced, mapping);
	return add_claim(space, mapping, time_ns);
}

void address_space_unmap_within(struct address_space *space, uint64_t start, uint64_t end,
				uint64_t time_ns)
{
	segment_map_end(&space->map, start, end, time_ns, lies_within,
			&(struct user_mapping){start, end});
}

void address_space_unmap_all(struct address_space *space, uint64_t time_ns)
{
	segment_map_cut(&space->map, time_ns, NULL, NULL);
}

bool address_space_exec(struct address_space *space, uint64_t time_ns)
{
	address_space_unmap_all(space, time_ns);
	return VEC_PUSH(&space->exec_times, time_ns);
}

bool address_space_lose_track(struct address_space *space, uint64_t time_ns)
{
	address_space_unmap_all(space, time_ns);
	return add_claim(space, &(struct user_mapping){0, UINT64_MAX}, time_ns);
}

/* Parent and child each go on to compile their own code, and list it in their own files. */
static void pass_on(struct user_mapping *mapping, struct backing *generated)
{
	mapping->is_inherited = is_generated(mapping);
	if (mapping->is_inherited)
		mapping->backing = generated;
}

static bool copy_mappings(struct address_space *child, const struct address_space *parent,
			  struct backing *generated, uint64_t time_ns)
{
	mapping_list list = {0};
	bool ok = address_space_list(parent, time_ns, &list);

	VEC_FOR_EACH(mapping, &list) {
		pass_on(mapping, generated);
		ok = ok && add_claim(child, mapping, time_ns);
	}
	VEC_FREE(&list);
	return ok;
}

/* The inheritance, or the unknown, that lies under all other mappings; or NULL. */
static const struct held_mapping *bottom_claim(const struct address_space *space, uint64_t time_ns)
{
	const struct claim *claim =
		segment_map_find(&space->map, TOP_ADDRESS, time_ns, time_ns).claim;

	return claim ? claim->payload : NULL;
}

/* A parent that has mapped nothing since its own fork need not be a link in the chain. */
static struct inheritance inheritance_from(struct address_space *parent, uint64_t time_ns)
{
	const struct held_mapping *held = bottom_claim(parent, time_ns);

	if (held && held->from.parent && !held->is_partly_covered)
		return held->from;
	return (struct inheritance){parent, time_ns, held ? held->from.ancestors + 1 : 1};
}

bool address_space_inherit(struct address_space *child, struct address_space *parent,
			   struct backing *generated, uint64_t time_ns)
{
	struct inheritance from = inheritance_from(parent, time_ns);

	address_space_unmap_all(child, time_ns);
	if (from.ancestors > MAX_ANCESTORS)
		return copy_mappings(child, parent, generated, time_ns);

	struct held_mapping *held =
		add_claim(child, &(struct user_mapping){0, UINT64_MAX, 0, generated}, time_ns);

	if (!held)
		return false;
	held->from = from;
	LIST_INSERT_HEAD(&from.parent->heirs, &held->from, link);
	return true;
}

/* Such a stack may have been taken inside the exec, and so be the old program's. */
static bool is_soon_before_held_stack(const struct address_space *space, uint64_t exec_ns)
{
	VEC_FOR_EACH(taken_ns, &space->held_times)
		if (*taken_ns >= exec_ns && *taken_ns <= exec_ns + EXEC_MAX_NS)
			return true;
	return false;
}

static bool list_needed_times(const struct address_space *space, uint64_t time_ns,
			      time_list *needed)
{
	const struct inheritance *heir;

	LIST_FOREACH(heir, &space->heirs, link)
		if (heir->forked_ns < time_ns && !VEC_PUSH(needed, heir->forked_ns))
			return false;
	VEC_FOR_EACH(taken_ns, &space->held_times)
		if (!VEC_PUSH(needed, *taken_ns))
			return false;
	VEC_FOR_EACH(exec_ns, &space->exec_times)
		if (*exec_ns <= time_ns && !VEC_PUSH(needed, *exec_ns - 1))
			return false;
	return true;
}

void address_space_forget_before(struct address_space *space, uint64_t time_ns)
{
	time_list needed = {0};
	size_t kept = 0;

	VEC_FOR_EACH(exec_ns, &space->exec_times)
		if (*exec_ns > time_ns || is_soon_before_held_stack(space, *exec_ns))
			space->exec_times.items[kept++] = *exec_ns;
	space->exec_times.count = kept;
	if (list_needed_times(space, time_ns, &needed))
		segment_map_forget_except(&space->map, time_ns, &needed, release_mapping);
	VEC_FREE(&needed);
	VEC_FREE(&space->held_times);
}

static enum mapping_state find_exactly(const struct address_space *space, uint64_t address,
				       struct time_span span, struct user_mapping *mapping)
{
	struct claim_match match =
		segment_map_find(&space->map, address, span.first_ns, span.last_ns);

	if (!match.claim)
		return match.ambiguous ? MAPPING_REPLACED : MAPPING_ABSENT;

	const struct held_mapping *held = match.claim->payload;
	const struct inheritance *from = &held->from;

	if (!is_inheritance(held)) {
		*mapping = held->mapping;
	} else {
		struct time_span fork = {from->forked_ns, from->forked_ns};
		enum mapping_state state =
			from->parent ? find_exactly(from->parent, address, fork, mapping)
				     : MAPPING_UNKNOWN;

		if (state != MAPPING_FOUND)
			return state;
		pass_on(mapping, held->mapping.backing);
	}
	return mapping->backing ? MAPPING_FOUND : MAPPING_UNKNOWN;
}

static bool find_at(const struct address_space *space, uint64_t address, uint64_t time_ns,
		    struct user_mapping *mapping)
{
	return find_exactly(space, address, (struct time_span){time_ns, time_ns}, mapping) ==
	       MAPPING_FOUND;
}

enum mapping_state address_space_find(const struct address_space *space, uint64_t address,
				      struct time_span span, struct user_mapping *mapping)
{
	enum mapping_state state = find_exactly(space, address, span, mapping);
	struct user_mapping first;

	/* A JIT compiler's memory is reported in ever new pieces, and one file names them all. */
	if (state == MAPPING_REPLACED && find_at(space, address, span.first_ns, &first) &&
	    find_at(space, address, span.last_ns, mapping) && is_generated(mapping) &&
	    first.backing == mapping->backing)
		return MAPPING_FOUND;
	return state;
}

static bool list_part(struct user_mapping part, const struct segment *within, mapping_list *list)
{
	uint64_t start = MAX(part.start, within->start);

	part.file_offset = mapping_file_offset(&part, start);
	part.start = start;
	part.end = MIN(part.end, within->end);
	return part.start >= part.end || VEC_PUSH(list, part);
}

static bool list_inherited(const struct address_space *space, uint64_t time_ns, mapping_list *list)
{
	const struct held_mapping *held = bottom_claim(space, time_ns);

	if (!held || !held->from.parent)
		return true;

	bool ok = address_space_list(held->from.parent, held->from.forked_ns, list);

	VEC_FOR_EACH(mapping, list)
		pass_on(mapping, held->mapping.backing);
	return ok;
}

bool address_space_list(const struct address_space *space, uint64_t time_ns, mapping_list *list)
{
	segment_list segments = {0};
	mapping_list inherited = {0};
	bool ok = segment_map_flatten(&space->map, time_ns, &segments) &&
		  list_inherited(space, time_ns, &inherited);
	size_t next = 0;

	VEC_FOR_EACH(segment, &segments) {
		const struct held_mapping *held = segment->claim->payload;

		if (!is_inheritance(held)) {
			ok = ok && list_part(held->mapping, segment, list);
			continue;
		}
		while (next < inherited.count && inherited.items[next].end <= segment->start)
			next++;
		for (size_t i = next;
		     i < inherited.count && inherited.items[i].start < segment->end; i++)
			ok = ok && list_part(inherited.items[i], segment, list);
	}
	VEC_FREE(&segments);
	VEC_FREE(&inherited);
	return ok;
}
