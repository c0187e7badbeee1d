#include "track/causes.h"

#include "arch/arch.h"
#include "util/basics.h"

#include <stdio.h>

#define BY_TIMER "[timer]"
#define BY_INTERRUPT "[interrupt]"
#define BY_SOFTIRQ "[softirq]"

enum clue {
	RUNS_TIMERS = 1,
	RUNS_SOFTIRQS = 2,
	IN_INTERRUPT = 4, /* tells even if the stack ends before the entry code */
	DEFERS_SOFTIRQS = 8, /* runs those that others have raised */
	DELIVERS_LOCALLY = 16, /* a packet that was sent on this CPU, as through loopback or veth */
	BACK_IN_THREAD = 32, /* below an interrupt's entry code, but after its work */
};

static const struct {
	const char *prefix;
	unsigned int clues;
} clue_list[] = {
	{"hrtimer_interrupt", RUNS_TIMERS | IN_INTERRUPT},
	{"__hrtimer_run_queues", RUNS_TIMERS},
	{"hrtimer_run_", RUNS_TIMERS},
	{"call_timer_fn", RUNS_TIMERS},
	{"__run_timer", RUNS_TIMERS},
	{"run_timer_softirq", RUNS_TIMERS},
	{"handle_softirqs", RUNS_SOFTIRQS},
	{"__do_softirq", RUNS_SOFTIRQS},
	{"handle_irq_event", IN_INTERRUPT},
	{"irq_exit", IN_INTERRUPT},
	{"__irq_exit", IN_INTERRUPT},
	{"run_ksoftirqd", DEFERS_SOFTIRQS},
	{"smpboot_thread_fn", DEFERS_SOFTIRQS},
	{"process_backlog", DELIVERS_LOCALLY},
	{"irqentry_exit", BACK_IN_THREAD},
	{"exit_to_user_mode", BACK_IN_THREAD},
	{"arch_do_signal", BACK_IN_THREAD},
	{"task_work_run", BACK_IN_THREAD},
};

static const char *function_at(const struct profile *profile, const struct named_part *part,
			       size_t index)
{
	return profile_string(profile, profile_location(profile, part->frames[index])->function);
}

static unsigned int clues_in(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(clue_list); i++)
		if (function[0] == clue_list[i].prefix[0] &&
		    starts_with(function, clue_list[i].prefix))
			return clue_list[i].clues;
	return 0;
}

/* What ran the waking code, if that was not the current thread's own doing. */
struct interruption {
	const char *name; /* or NULL */
	size_t first_frame; /* those before it are the bystander's */
};

/* Reads a kernel stack from its leaf, up to the innermost interrupt's entry. */
static struct interruption find_interruption(const struct profile *profile,
					     const struct named_part *kernel, bool is_idle)
{
	unsigned int inner = 0, all = 0; /* the first stops at a softirq */
	size_t first = kernel->depth;

	for (size_t i = kernel->depth; i--;) {
		const char *function = function_at(profile, kernel, i);
		unsigned int roles = arch_function_roles(function), clues = clues_in(function);

		if (roles & ROLE_SERVES_INTERRUPT)
			clues |= IN_INTERRUPT;
		/* The second is a softirq that was itself interrupted. */
		if (clues & BACK_IN_THREAD || (clues & RUNS_SOFTIRQS && all & IN_INTERRUPT))
			break;
		all |= clues;
		if (!(inner & RUNS_SOFTIRQS)) {
			inner |= clues;
			first = clues & (IN_INTERRUPT | RUNS_SOFTIRQS) ? i : first;
		}
		if (roles & ROLE_SAVES_PC && all & IN_INTERRUPT)
			break;
	}

	bool is_sender = inner & DELIVERS_LOCALLY && !(all & (IN_INTERRUPT | DEFERS_SOFTIRQS));

	if (!is_idle && (is_sender || !(inner & (IN_INTERRUPT | RUNS_SOFTIRQS))))
		return (struct interruption){0};
	return (struct interruption){inner & RUNS_TIMERS     ? BY_TIMER
				     : inner & RUNS_SOFTIRQS ? BY_SOFTIRQ
							     : BY_INTERRUPT,
				     first < kernel->depth ? first : 0};
}

static void drop_outer_frames(struct named_part *part, size_t count)
{
	part->depth -= count;
	part->is_truncated = part->is_truncated && !count;
	memmove(part->frames, part->frames + count, part->depth * sizeof(*part->frames));
}

static void add_marker(const struct namer *namer, struct named_part *named, const char *name)
{
	named[PART_CAUSE].frames[named[PART_CAUSE].depth++] =
		profile_add_marker(namer->profile, name);
}

static void add_thread(const struct namer *namer, struct named_part *named, const char *before,
		       const struct sample_key *key, const char *after)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%.*s%s", before, COMM_SIZE,
		 *key->comm ? key->comm : PROFILE_UNNAMED, after);
	add_marker(namer, named, name);
}

static void name_waker(const struct namer *namer, const struct raw_sample *waker,
		       struct named_part *named)
{
	struct named_part *kernel = &named[PART_WAKER_KERNEL];

	add_marker(namer, named, PROFILE_WOKEN_BY);
	if (waker)
		name_part(namer, waker, PART_KERNEL, kernel);
	/* Without its kernel stack, the thread may as well be a bystander. */
	if (!kernel->depth) {
		add_marker(namer, named, PROFILE_UNKNOWN);
		return;
	}

	struct interruption interruption =
		find_interruption(namer->profile, kernel, waker->key->flags & SAMPLE_IDLE);

	if (interruption.name) {
		add_marker(namer, named, interruption.name);
		drop_outer_frames(kernel, interruption.first_frame);
	} else {
		add_thread(namer, named, "", waker->key, "");
		name_part(namer, waker, PART_USER, &named[PART_WAKER_USER]);
	}
}

void name_cause(const struct namer *namer, const struct raw_sample *sample,
		struct named_part named[STACK_PARTS])
{
	unsigned int flags = sample->key->flags;

	for (enum stack_part part = PART_CAUSE; part < STACK_PARTS; part++)
		named_part_clear(&named[part]);
	if (flags & SAMPLE_WOKEN)
		name_waker(namer, sample->other, named);
	else if (flags & (SAMPLE_THROTTLED | SAMPLE_QUEUED))
		add_marker(namer, named,
			   flags & SAMPLE_QUEUED ? PROFILE_RUN_QUEUE : PROFILE_THROTTLED);
	if (flags & SAMPLE_QUEUED && sample->other)
		add_thread(namer, named, "[behind ", sample->other->key, "]");
}
