#include "collect/window.h"

#include "collect/known_frames.h"
#include "collect/samplers.h"
#include "collect/triggers.h"
#include "util/basics.h"

#include <inttypes.h>

#define MAX_DWARF_FRAMES 1024
/* Both halves, a probed function's caller, and two markers. */
#define MAX_STACK (MAX_FRAMES + MAX_DWARF_FRAMES + 3)

/* One or more hits of one stack, from a table or from a snapshot. */
struct hits {
	const struct sample_key *key;
	uint64_t count, weight;
	struct raw_stack kernel, user;
	bool user_truncated;
};

/* Leaf first, until it is added to the profile. */
struct frames {
	location_id ids[MAX_STACK];
	size_t depth;
	bool truncated;
};

/* With off-CPU time beside it, the clock counts time too. */
static bool counts_microseconds(const struct collect_config *config, const struct event *event)
{
	return event->kind == EVENT_OFF_CPU ||
	       (event_is_clock(event) && config_has_event(config, EVENT_OFF_CPU));
}

static string_id add_unit(const struct window *window, const struct event *event)
{
	const struct collect_config *config = window->config;
	const char *unit = event_is_clock(event) ? "samples" : "count";
	char sum[128];

	if (counts_microseconds(config, event)) {
		unit = "microseconds";
	} else if (event->kind == EVENT_TRACEPOINT && config->weight_field) {
		/* Not the bare name: a field called "count" must not merge with hits. */
		snprintf(sum, sizeof(sum), "sum_of_%s", config->weight_field);
		unit = sum;
	}
	return profile_add_string(window->profile, unit);
}

static void add_event(struct window *window, const struct event *event)
{
	const struct collect_config *config = window->config;
	struct profile *profile = window->profile;
	struct profile_event described = {profile_add_string(profile, event->name),
					  add_unit(window, event)};

	if (event_is_clock(event)) {
		described.period_unit = profile_add_string(profile, "nanoseconds");
		described.period = NS_PER_SECOND / config->frequency;
	} else if (event->kind == EVENT_COUNTER && config->period > 1) {
		described.period_unit = profile_add_string(profile, "count");
		described.period = config->period;
	}
	profile_add_event(profile, &described);
}

bool window_begin(struct window *window, struct error *err)
{
	window->profile = profile_new(err);
	if (!window->profile)
		return false;
	VEC_FOR_EACH(event, &window->config->events)
		add_event(window, event);
	cgroup_names_clear(&window->cgroups);
	watchers_use_profile(&window->watchers, window->profile);
	return profile_check(window->profile, err);
}

void window_clear(struct window *window)
{
	watchers_close(&window->watchers);
	profile_free(TAKE(window->profile));
	cgroup_names_clear(&window->cgroups);
}

/* BPF's weight in the event's unit. Parts of a microsecond carry over, so the total is exact. */
static uint64_t value_of(struct window *window, uint32_t index, uint64_t weight)
{
	const struct collect_config *config = window->config;

	if (index >= config->events.count ||
	    !counts_microseconds(config, &config->events.items[index]))
		return weight;

	bool is_clock = event_is_clock(&config->events.items[index]);
	uint64_t *spare = &window->spare_ns[is_clock];
	uint64_t ns = *spare + weight * (is_clock ? NS_PER_SECOND / config->frequency : 1);

	*spare = ns % NS_PER_US;
	return ns / NS_PER_US;
}

static string_id cgroup_label(struct window *window, uint64_t id)
{
	const char *path = cgroup_name(&window->cgroups, id);
	char number[32];

	snprintf(number, sizeof(number), "id %" PRIu64, id);
	return profile_add_string(window->profile, path ? path : number);
}

static struct profile_sample labels_of(struct window *window, const struct sample_key *key)
{
	struct profile_sample sample = PROFILE_SAMPLE_INIT;
	uint32_t split = window->config->split;
	char comm[COMM_SIZE + 1] = "";

	memcpy(comm, key->comm, COMM_SIZE);
	sample.event = key->event;
	sample.comm = profile_add_string(window->profile, *comm ? comm : "[unnamed]");
	if (split & (SPLIT_PID | SPLIT_TID))
		sample.pid = (int32_t)key->pid;
	if (split & SPLIT_TID)
		sample.tid = (int32_t)key->tid;
	if (split & SPLIT_CPU)
		sample.cpu = key->cpu;
	if (split & SPLIT_CGROUP)
		sample.cgroup = cgroup_label(window, key->cgroup);
	return sample;
}

static void add_lost_sample(struct window *window, struct profile_sample sample, const char *reason,
			    struct loss loss)
{
	struct profile *profile = window->profile;
	uint64_t value = value_of(window, sample.event, loss.weight);
	char name[64];

	profile_add_loss(profile, reason, loss.hits);
	if (!value)
		return;
	snprintf(name, sizeof(name), PROFILE_LOST_PREFIX "%s]", reason);
	sample.stack =
		profile_add_stack(profile, (location_id[]){profile_add_marker(profile, name)}, 1);
	profile_add_sample(profile, &sample, value);
}

void window_add_loss(struct window *window, uint32_t event, const char *reason, struct loss loss)
{
	struct profile_sample sample = PROFILE_SAMPLE_INIT;
	struct profile *profile = window->profile;

	if (!loss.hits)
		return;
	sample.event = event;
	if (event == SEVERAL_EVENTS && loss.weight)
		sample.event = profile_add_event(
			profile,
			&(struct profile_event){profile_add_string(profile, PROFILE_UNKNOWN),
						profile_add_string(profile, "count")});
	add_lost_sample(window, sample, reason, loss);
}

static void mark_truncated(struct window *window, struct frames *frames)
{
	frames->ids[frames->depth++] = profile_add_marker(window->profile, PROFILE_TRUNCATED);
	frames->truncated = true;
}

/* Drops a doubled first frame, and puts back a probed function's caller. */
static size_t mend_leaf(const struct hits *hits, uint64_t *mended)
{
	const uint64_t *taken = hits->kernel.addresses;
	size_t depth = hits->kernel.depth, rest = 1, count = 0;

	if (!depth)
		return 0;
	mended[count++] = taken[0];
	if (depth > 1 && taken[1] == taken[0])
		rest++;
	if (hits->key->caller && (rest == depth || taken[rest] != hits->key->caller))
		mended[count++] = hits->key->caller;
	memcpy(mended + count, taken + rest, (depth - rest) * sizeof(*taken));
	return count + depth - rest;
}

static void name_kernel_half(struct window *window, const struct hits *hits, struct frames *frames)
{
	uint64_t addresses[MAX_FRAMES + 1];
	struct raw_stack stack = hits->kernel;
	size_t tracer = 0;

	stack.depth = mend_leaf(hits, addresses);
	stack.addresses = addresses;
	stack.leaf_is_exact = hits->key->flags & SAMPLE_EXACT_LEAF;
	if (!stack.depth)
		return;
	kernel_code_name(window->watchers.kernel, &stack, frames->ids);
	if (hits->key->flags & SAMPLE_UNDER_TRACER)
		tracer = count_tracer_frames(window->profile, frames->ids, stack.depth);
	frames->depth = stack.depth - tracer;
	memmove(frames->ids, frames->ids + tracer, frames->depth * sizeof(*frames->ids));
	if (hits->kernel.depth >= window->max_frames)
		mark_truncated(window, frames);
}

static void name_user_half(struct window *window, const struct hits *hits, struct frames *frames)
{
	struct raw_stack stack = hits->user;
	bool cut_short = false;

	if (!stack.depth)
		return;
	stack.leaf_is_exact = true;

	size_t depth = user_code_name(window->watchers.user, (pid_t)hits->key->pid, &stack,
				      frames->ids + frames->depth, &cut_short);

	frames->depth += depth;
	window->user_stacks.taken += hits->count;
	window->user_stacks.cut_short += cut_short ? hits->count : 0;
	if (hits->user_truncated && depth == stack.depth)
		mark_truncated(window, frames);
}

static uint32_t add_stack(struct profile *profile, const struct frames *frames, uint64_t hits)
{
	location_id root_first[MAX_STACK];

	for (size_t i = 0; i < frames->depth; i++) {
		const struct profile_location *frame = profile_location(profile, frames->ids[i]);

		root_first[frames->depth - 1 - i] = frames->ids[i];
		if (frame->kind == CODE_NONE && !frame->address && frames->ids[i])
			continue;
		profile->accounts.frames += hits;
		profile->accounts.unknown_frames += frame->flags & LOCATION_NAMED ? 0 : hits;
	}
	return profile_add_stack(profile, root_first, frames->depth);
}

static void add_hits(struct window *window, const struct hits *hits)
{
	struct profile *profile = window->profile;
	const struct sample_key *key = hits->key;
	struct frames frames;

	frames.depth = 0;
	frames.truncated = false;
	name_kernel_half(window, hits, &frames);
	if (key->flags & SAMPLE_IDLE && !window->config->idle &&
	    !has_interrupt_work(profile, frames.ids, frames.depth)) {
		window->idle_hits += hits->count;
		return;
	}

	struct profile_sample sample = labels_of(window, key);

	if (key->flags & SAMPLE_UNREADABLE) {
		add_lost_sample(window, sample, LOST_UNREADABLE,
				(struct loss){hits->count, hits->weight});
		return;
	}
	name_user_half(window, hits, &frames);
	profile->accounts.recorded += hits->count;
	profile->accounts.truncated += frames.truncated ? hits->count : 0;
	sample.stack = add_stack(profile, &frames, hits->count);

	uint64_t value = value_of(window, key->event, hits->weight);

	if (value)
		profile_add_sample(profile, &sample, value);
}

void window_add_record(struct window *window, const struct stack_record *record)
{
	const struct sample_key *key = &record->key;
	const uint64_t *frames = (const uint64_t *)(record + 1);
	struct raw_stack when = {.first_ns = record->first_ns, .last_ns = record->last_ns};
	struct hits hits = {key, record->hits, record->weight, when, when};

	hits.user_truncated = key->user_depth >= window->max_frames || key->flags & SAMPLE_USER_CUT;
	hits.kernel.addresses = frames;
	hits.kernel.depth = key->kernel_depth;
	hits.user.addresses = frames + key->kernel_depth;
	hits.user.depth = key->user_depth;
	add_hits(window, &hits);
}

void window_add_snapshot(struct window *window, const struct stack_snapshot *snapshot)
{
	struct user_snapshot user = {
		.pid = (pid_t)snapshot->key.pid,
		.time_ns = snapshot->time_ns,
		.registers = snapshot->registers,
		.stack = snapshot->stack + snapshot->stack_start,
		.stack_size = snapshot->stack_end - snapshot->stack_start,
	};
	struct raw_stack when = {.first_ns = snapshot->time_ns, .last_ns = snapshot->time_ns};
	struct hits hits = {&snapshot->key, 1, snapshot->weight, when, when};
	uint64_t addresses[MAX_DWARF_FRAMES];

	hits.kernel.addresses = (const uint64_t *)snapshot->kernel;
	hits.kernel.depth = snapshot->key.kernel_depth;
	hits.user.addresses = addresses;
	hits.user.depth = user_code_unwind(window->watchers.user, &user, addresses,
					   MAX_DWARF_FRAMES, &hits.user_truncated);
	window->profile->accounts.seen++;
	add_hits(window, &hits);
}

void window_add_counters(struct window *window, const struct hit_counters *counters)
{
	struct profile_accounts *accounts = &window->profile->accounts;

	accounts->seen += counters->seen - window->idle_hits;
	accounts->unwound_cached += counters->unwound_cached;
	accounts->unwound_kernel += counters->unwound_kernel;
	accounts->unwound_mismatched += counters->unwound_mismatched;
	window->idle_hits = 0;
	window->cgroups.is_fresh = false;
}
