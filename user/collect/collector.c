#include "collect/collector.h"

#include "collect/cpus.h"
#include "collect/diagnosis/diagnosis.h"
#include "collect/kernel_unwinder.h"
#include "collect/sleepers.h"
#include "collect/snapshots.h"
#include "collect/tables.h"
#include "collect/targets.h"
#include "collect/triggers.h"
#include "resolve/user/machine.h"
#include "util/basics.h"
#include "util/files.h"

#include <inttypes.h>

#define DRAIN_INTERVAL_NS NS_PER_SECOND
#define NOTABLE_DELAY_NS (100 * NS_PER_MS)

struct collector {
	const struct collect_config *config;
	id_list online;
	target_keys targets;
	struct profile_bpf *bpf;
	struct triggers *triggers;
	struct tables tables;
	struct ring_buffer *wakeups;
	struct snapshots snapshots;
	struct window window;
	uint64_t window_start_ns, drained_ns;
	struct kernel_unwinder unwinder;
	bool has_stalled; /* a BPF program outlasted the wait for it */
	bool has_failed; /* from then on, what BPF counted can only be added to the losses */
	struct error failure;
};

static void set_options(struct collector *collector)
{
	const struct collect_config *config = collector->config;
	struct settings *settings = &collector->bpf->rodata->settings;
	long kernel_limit = file_read_number("/proc/sys/kernel/perf_event_max_stack", MAX_FRAMES);

	settings->max_frames = collector->window.max_frames = MIN(kernel_limit, MAX_FRAMES);
	settings->kernel_stacks = config->kernel_stacks;
	settings->user_stacks = config->user_stacks;
	settings->split = config->split;
	settings->idle = config->idle;
	settings->sleep_states = config->sleep_states;
	settings->min_sleep_ns = config->min_sleep_ns;
	settings->user_address_mask = machine_address_mask(machine_native());
	snapshots_prepare(collector->bpf, config->user_stack_bytes, collector->online.count);
	tables_prepare(collector->bpf, config, &collector->online);
}

static bool prepare(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	struct watchers *watchers = &collector->window.watchers;

	if (!cpus_online(&collector->online, err) ||
	    !(collector->bpf = programs_open(collector->unwinder.direct_loads, err)))
		return false;
	set_options(collector);
	collector->triggers = triggers_new(collector->bpf, config, err);
	return collector->triggers &&
	       targets_prepare(collector->bpf, &config->targets, &collector->targets, err) &&
	       diagnosis_can_profile(err) &&
	       watchers_open(watchers, collector->bpf, config, &collector->online, err) &&
	       kernel_unwinder_prepare(&collector->unwinder, collector->bpf, watchers->kernel, err);
}

static int on_wakeup(void *context, void *data, size_t size)
{
	(void)context;
	(void)data;
	(void)size;
	return 0;
}

static bool add_cpu(struct collector *collector, int cpu, struct error *err)
{
	/* The samplers first: the watchers may take a while to catch up with what they missed. */
	return triggers_add_cpu(collector->triggers, cpu, err) &&
	       watchers_add_cpu(&collector->window.watchers, cpu, err);
}

/* Read again, now that we hear of hot-plug: a CPU may have come or gone while we were loading. */
static bool add_online_cpus(struct collector *collector, struct error *err)
{
	id_list online = {0};
	bool added = cpus_online(&online, err);

	VEC_FOR_EACH(cpu, &online)
		added = added && (id_list_has(&collector->online, *cpu)
					  ? triggers_add_cpu(collector->triggers, *cpu, err)
					  : add_cpu(collector, *cpu, err));
	VEC_FREE(&online);
	return added;
}

static bool attach(struct collector *collector, struct error *err)
{
	struct profile_bpf *bpf = collector->bpf;

	collector->wakeups =
		ring_buffer__new(bpf_map__fd(bpf->maps.wakeups), on_wakeup, NULL, NULL);
	if (!collector->wakeups)
		return error_errno(err, "cannot map a BPF ring buffer");
	return snapshots_open(&collector->snapshots, bpf, &collector->window, err) &&
	       tables_open(&collector->tables, bpf, err) &&
	       targets_fill(bpf, &collector->targets, err) &&
	       triggers_attach(collector->triggers, err) && add_online_cpus(collector, err);
}

DEFINE_AUTO(struct collector *, collector_close)

static struct collector *open_with(struct kernel_unwinder *unwinder, bool *try_again,
				   struct error *err)
{
	AUTO(collector_close) struct collector *collector = calloc(1, sizeof(*collector));

	if (!collector) {
		error_no_memory(err);
		return NULL;
	}
	collector->config = collector->window.config = unwinder->config;
	collector->unwinder = *unwinder;
	if (!prepare(collector, err))
		return NULL;
	if (!programs_load(collector->bpf, err)) {
		*try_again = errno != ENOMEM && kernel_unwinder_fall_back(unwinder, err);
		return NULL;
	}
	if (kernel_unwinder_prove(&collector->unwinder, collector->bpf, err) &&
	    attach(collector, err) && window_begin(&collector->window, err))
		return TAKE(collector);
	return NULL;
}

struct collector *collector_open(const struct collect_config *config, struct error *err)
{
	struct kernel_unwinder unwinder = kernel_unwinder_for(config);
	struct collector *collector = NULL;

	for (bool try_again = true; try_again;) {
		try_again = false;
		collector = open_with(&unwinder, &try_again, err);
	}
	if (!collector && (err->errno_value == EPERM || err->errno_value == EACCES))
		diagnosis_explain(err);
	return collector;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	triggers_free(collector->triggers);
	ring_buffer__free(collector->wakeups);
	snapshots_close(&collector->snapshots);
	tables_close(&collector->tables);
	window_clear(&collector->window);
	profile_bpf__destroy(collector->bpf);
	VEC_FREE(&collector->online);
	VEC_FREE(&collector->targets);
	free(collector);
}

bool collector_start(struct collector *collector, struct error *err)
{
	triggers_take_misses(collector->triggers, NULL, NULL);
	collector->window_start_ns = collector->drained_ns = clock_ns(CLOCK_MONOTONIC);
	collector->bpf->bss->run_start_ns = collector->window_start_ns;
	__atomic_store_n(&collector->bpf->bss->running, 1, __ATOMIC_SEQ_CST);
	return sleepers_find(collector->bpf, err);
}

void collector_fds(const struct collector *collector, int fds[COLLECTOR_FDS])
{
	const struct watchers *watchers = &collector->window.watchers;

	fds[0] = bpf_map__fd(collector->bpf->maps.wakeups);
	fds[1] = snapshots_fd(&collector->snapshots);
	fds[2] = watchers->kernel ? kernel_code_fd(watchers->kernel) : -1;
	fds[3] = watchers->user ? user_code_fd(watchers->user) : -1;
}

uint64_t collector_due_ns(const struct collector *collector)
{
	return collector->drained_ns + DRAIN_INTERVAL_NS;
}

static void follow_hotplug(struct collector *collector)
{
	const struct warnings *warnings = collector->config->warnings;

	for (int cpu = 0; (size_t)cpu < collector->tables.cpu_count; cpu++) {
		uint64_t came_up_ns = tables_take_hotplug(&collector->tables, cpu);
		uint64_t unseen_ns = clock_ns(CLOCK_MONOTONIC) - came_up_ns;
		struct error err;

		if (!came_up_ns)
			continue;
		if (add_cpu(collector, cpu, &err)) {
			if (unseen_ns > NOTABLE_DELAY_NS)
				warnings_add(
					warnings,
					"CPU %d was online for %.1f s before it could be sampled",
					cpu, (double)unseen_ns / (double)NS_PER_SECOND);
		} else if (err.errno_value != ENODEV) {
			/* ENODEV: it is not far enough up, and its next step tells us again. */
			warnings_add(warnings, "%s; its samples are missing", err.message);
		}
	}
}

static void add_record(void *window, const struct stack_record *record)
{
	window_add_record(window, record);
}

static void add_losses(struct collector *collector)
{
	static const char *const names[LOSS_REASONS] = {
		[LOSS_TABLE_FULL] = LOST_MAPS_FULL,
		[LOSS_NESTING] = LOST_NESTING,
		[LOSS_DROPPED] = LOST_DROPPED,
		[LOSS_NO_MEMORY] = LOST_NO_MEMORY,
		[LOSS_SNAPSHOTS_FULL] = LOST_SNAPSHOTS_FULL,
	};
	struct window *window = &collector->window;

	for (uint32_t event = 0; event < collector->config->events.count; event++) {
		for (enum loss_reason reason = 0; reason < LOSS_REASONS; reason++) {
			struct loss loss = tables_take_loss(&collector->tables, event, reason);

			window_add_loss(window, event, names[reason], loss);
			if (reason != LOSS_TABLE_FULL)
				window->profile->accounts.seen += loss.hits;
		}
	}
	window->profile->accounts.late_ticks += tables_take_late_ticks(&collector->tables);
	window->profile->accounts.unowned_drops += tables_take_unowned_drops(&collector->tables);
}

static bool catch_up(struct collector *collector)
{
	struct error *err = &collector->failure;

	collector->has_failed = collector->has_failed ||
				!watchers_update(&collector->window.watchers, err) ||
				!snapshots_read(&collector->snapshots, err);
	return !collector->has_failed;
}

static void lose_what_was_not_read(struct profile *profile, const char *reason)
{
	uint64_t accounted = profile->accounts.recorded + profile_lost_events(profile);

	if (profile->accounts.seen > accounted)
		profile_add_loss(profile, reason, profile->accounts.seen - accounted);
}

static void note_stall(struct collector *collector)
{
	if (!collector->has_stalled)
		warnings_add(
			collector->config->warnings,
			"one of our BPF programs has not finished in %d s, perhaps in a thread "
			"that is starved of CPU time; going on without its event",
			LONGEST_WAIT_SECONDS);
	collector->has_stalled = true;
}

static void drain(struct collector *collector)
{
	struct window *window = &collector->window;
	uint64_t previous_ns = collector->drained_ns;

	collector->drained_ns = clock_ns(CLOCK_MONOTONIC);
	if (!tables_switch(&collector->tables))
		note_stall(collector);
	/* After the switch, so that every change before the last sample is known. */
	collector->has_failed =
		!catch_up(collector) ||
		!tables_take_records(&collector->tables, add_record, window, &collector->failure) ||
		!profile_check(window->profile, &collector->failure);

	struct hit_counters counters = tables_take_counters(&collector->tables);

	kernel_unwinder_note(&collector->unwinder, &counters);
	window_add_counters(window, &counters);
	add_losses(collector);
	if (collector->has_failed || collector->has_stalled)
		lose_what_was_not_read(window->profile,
				       collector->has_failed ? LOST_FAILURE : LOST_STALLED);
	if (!collector->has_failed)
		watchers_forget_before(&window->watchers, previous_ns);
}

bool collector_check(const struct collector *collector, struct error *err)
{
	if (collector->has_failed)
		*err = collector->failure;
	return !collector->has_failed;
}

bool collector_service(struct collector *collector, struct error *err)
{
	bool was_woken = ring_buffer__consume(collector->wakeups) > 0;

	if (was_woken)
		follow_hotplug(collector);
	if (was_woken || clock_ns(CLOCK_MONOTONIC) >= collector_due_ns(collector))
		drain(collector);
	else
		catch_up(collector);
	return collector_check(collector, err);
}

const struct window *collector_window(const struct collector *collector)
{
	return &collector->window;
}

/* What a skipped hit would have weighed is known only where each weighs one. */
static void add_misses(void *context, uint32_t event, uint64_t hits)
{
	struct window *window = context;
	const struct collect_config *config = window->config;
	bool weighs_one =
		!config->weight_field &&
		(event == SEVERAL_EVENTS || config->events.items[event].kind != EVENT_OFF_CPU);

	window->profile->accounts.seen += hits;
	window_add_loss(window, event, LOST_NESTING, (struct loss){hits, weighs_one ? hits : 0});
}

struct profile *collector_take(struct collector *collector, bool is_last, struct error *err)
{
	const struct window_observer *observer = &collector->config->observer;
	struct window *window = &collector->window;

	if (!sleepers_count(collector->bpf, err))
		warnings_add(collector->config->warnings,
			     "%s; waits that are still going on are missing", err->message);
	if (is_last)
		__atomic_store_n(&collector->bpf->bss->running, 0, __ATOMIC_SEQ_CST);
	triggers_take_misses(collector->triggers, add_misses, window);
	drain(collector);
	kernel_unwinder_review(&collector->unwinder, collector->bpf);
	if (is_last)
		events_warn_of_unreadable(&collector->config->events,
					  bpf_map__fd(collector->bpf->maps.field_programs),
					  collector->config->warnings);

	AUTO(profile_free) struct profile *profile = TAKE(window->profile);
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - collector->window_start_ns;

	profile->origin.start_unix_ns = clock_ns(CLOCK_REALTIME) - age_ns;
	profile->origin.duration_ns = collector->drained_ns - collector->window_start_ns;
	collector->window_start_ns = collector->drained_ns;
	if (observer->on_profile)
		observer->on_profile(observer->context, profile, window->watchers.user);
	return window_begin(window, err) ? TAKE(profile) : NULL;
}
