#include "track/span_stacks.h"

struct span_name {
	uint64_t taken_ns;
	uint32_t pid, tag;
};

static struct span_name name_of(const struct sample_key *key, uint64_t taken_ns)
{
	return (struct span_name){taken_ns, key->parts[PART_USER].pid, key->parts[PART_USER].tag};
}

static void shelve(struct stack_shelf *shelf, struct span_name name, struct unwound_stack stack)
{
	uint32_t id =
		intern_add(&shelf->addresses, stack.addresses, stack.depth * sizeof(uint64_t));

	if (id == INTERN_NONE || !VEC_RESERVE(&shelf->of_span, shelf->of_span.count + 1))
		return;
	stack.addresses = intern_key(&shelf->addresses, id);
	if (intern_add(&shelf->spans, &name, sizeof(name)) == shelf->of_span.count)
		shelf->of_span.items[shelf->of_span.count++] = stack;
}

static bool find_on(const struct stack_shelf *shelf, struct span_name name,
		    struct unwound_stack *found)
{
	uint32_t id = intern_find(&shelf->spans, &name, sizeof(name));

	if (id != INTERN_NONE)
		*found = shelf->of_span.items[id];
	return id != INTERN_NONE;
}

void span_stacks_add(struct span_stacks *stacks, const struct copied_sample *copy,
		     struct unwound_stack stack)
{
	shelve(copy->kind == COPY_OF_SLEEPER ? stacks->open : stacks->ended,
	       name_of(&copy->key, copy->taken_ns), stack);
}

bool span_stacks_find(struct span_stacks *stacks, const struct raw_sample *record,
		      struct unwound_stack *found)
{
	struct span_name name = name_of(record->key, record->stacks[PART_USER].first_ns);

	if (find_on(&stacks->ended[0], name, found) || find_on(&stacks->ended[1], name, found) ||
	    find_on(&stacks->open[0], name, found))
		return true;
	if (!find_on(&stacks->open[1], name, found))
		return false;
	shelve(&stacks->open[0], name, *found);
	return true;
}

static void drop_older(struct stack_shelf *pair)
{
	intern_clear(&pair[1].spans);
	intern_clear(&pair[1].addresses);
	VEC_FREE(&pair[1].of_span);
	pair[1] = pair[0];
	pair[0] = (struct stack_shelf){0};
}

void span_stacks_end_drain(struct span_stacks *stacks, const held_stacks *held)
{
	VEC_FOR_EACH(part, held) {
		struct span_name name = {part->taken_ns, part->pid, part->tag};
		struct unwound_stack stack;

		if (part->is_user && find_on(&stacks->ended[1], name, &stack))
			shelve(&stacks->ended[0], name, stack);
	}
	drop_older(stacks->ended);
}

void span_stacks_end_window(struct span_stacks *stacks)
{
	drop_older(stacks->open);
}

void span_stacks_clear(struct span_stacks *stacks)
{
	for (int i = 0; i < 2; i++) {
		drop_older(stacks->ended);
		drop_older(stacks->open);
	}
}
