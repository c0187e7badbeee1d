#include "track/user/generated_names.h"

#define MAX_ANCESTORS 16

void generated_names_inherit(struct backing *child, struct backing *parent, uint64_t forked_ns,
			     bool saw_fork)
{
	struct heritage heritage = {parent, forked_ns, .ancestors = parent->heritage.ancestors + 1};

	/* Once it has heirs of its own, this could close a ring. */
	if (child->heritage.parent || child->has_heirs || child == parent)
		return;
	if (parent->jit)
		heritage.map = jit_symbols_fork(parent->jit, unix_time_of(forked_ns), saw_fork);
	/* A parent that has listed nothing need not be a link in the chain. */
	if (!heritage.map.at_most && !parent->dump)
		heritage = parent->heritage;
	if (heritage.ancestors > MAX_ANCESTORS)
		return;
	child->heritage = heritage;
	if (backing_hold(heritage.parent))
		heritage.parent->has_heirs = true;
}

/* False if the perf map may be asked: it has no times, so it only serves for other addresses. */
static bool ask_dump(struct backing *backing, uint64_t address, struct time_span span,
		     struct generated_name *name)
{
	const struct jitdump *dump =
		backing->dump ? dump_file_as_of(backing->dump, span.last_ns) : NULL;

	name->may_change |= backing->dump && (!dump || span.last_ns >= dump->latest_ns);
	if (!dump)
		return false;
	name->match = jit_code_find(&dump->code, address, span.first_ns, span.last_ns);
	return name->match.name || jit_code_knows(&dump->code, address);
}

static bool is_answer(const struct jit_match *match)
{
	return match->name || match->is_replaced;
}

struct generated_name generated_names_find(struct backing *backing, uint64_t address,
					   struct time_span span, bool is_inherited)
{
	struct generated_name name = {0};

	if (!ask_dump(backing, address, span, &name) && backing->jit)
		name.match.name =
			jit_symbols_find(backing->jit, address, span.last_ns, &name.match.offset);
	for (const struct heritage *from = &backing->heritage;
	     from->parent && !is_answer(&name.match); from = &from->parent->heritage) {
		struct time_span fork = {from->forked_ns, from->forked_ns};

		if (!ask_dump(from->parent, address, fork, &name) && from->map.at_most)
			name.match = jit_symbols_find_at_fork(from->parent->jit, address,
							      &from->map, is_inherited);
	}
	return name;
}
