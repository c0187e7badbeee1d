#include "track/recorder.h"

#include "collect/allocations.h"
#include "collect/collector.h"
#include "collect/cpus.h"
#include "collect/diagnosis/kernel_minimums.h"
#include "collect/during.h"
#include "collect/hotplug.h"
#include "track/kernel_unwinder.h"
#include "util/basics.h"

#include <inttypes.h>
#include <sys/utsname.h>

#define DRAIN_INTERVAL_NS NS_PER_SECOND
#define POLL_INTERVAL_NS (20 * NS_PER_MS)
/* Listing the stacks that spans hold takes a visit to every thread. */
#define LISTING_INTERVAL_NS (4 * NS_PER_SECOND)

struct recorder {
	const struct collect_config *config;
	struct collector collector;
	struct hotplug hotplug;
	struct watchers watchers;
	struct window window;
	uint64_t window_start_ns, drained_ns, listed_ns;
	uint64_t copies_read;
	struct kernel_unwinder unwinder;
	bool has_stalled; /* a BPF program outlasted the wait for it */
	bool has_failed; /* from then on, what BPF counted can only be added to the losses */
	struct error failure;
};

static bool on_copy(void *context, const struct raw_sample *sample)
{
	struct recorder *recorder = context;
	bool is_new = sample->copy->time_ns >= recorder->watchers.updated_ns;

	if (is_new && !watchers_update(&recorder->watchers, &recorder->failure)) {
		recorder->has_failed = true;
	} else {
		window_add_sample(&recorder->window, sample);
		recorder->copies_read += sample->copy->kind == COPY_OF_HIT;
	}
	/* Stop once we have caught up, or this would go on for as long as samples keep coming. */
	return !is_new;
}

static bool prepare(struct recorder *recorder, struct error *err)
{
	const struct collect_config *config = recorder->config;
	struct collector *collector = &recorder->collector;
	struct watchers *watchers = &recorder->watchers;

	*collector = (struct collector){config, on_copy, recorder};
	if (!collector_open(collector, recorder->unwinder.direct_loads, err))
		return false;
	recorder->window = (struct window){config,
					   {watchers, collector->bpf->rodata->settings.max_frames},
					   &collector->split_tables};
	recorder->window.namer.hides_trampolines =
		collector->bpf->rodata->fentry_functions[0].cookie;
	return watchers_open(watchers, collector->bpf, config, &collector->online, err) &&
	       kernel_unwinder_prepare(&recorder->unwinder, collector->bpf, watchers->kernel, err);
}

static bool add_cpu(void *context, int cpu, uint64_t online_ns, struct error *err)
{
	struct recorder *recorder = context;
	bool is_watched = !online_ns && id_list_has(&recorder->collector.online, cpu);

	/* The samplers first: the watchers may take a while to catch up with what they missed. */
	return collector_add_cpu(&recorder->collector, cpu, err) &&
	       (is_watched || watchers_add_cpu(&recorder->watchers, cpu, online_ns, err));
}

DEFINE_AUTO(struct recorder *, recorder_close)

static struct recorder *open_with(struct kernel_unwinder *unwinder, bool *try_again,
				  struct error *err)
{
	AUTO(recorder_close) struct recorder *recorder = allocate_zeroed(sizeof(*recorder), err);
	struct utsname system;

	if (!recorder)
		return NULL;
	recorder->config = unwinder->config;
	recorder->unwinder = *unwinder;
	recorder->hotplug = (struct hotplug){&recorder->collector, add_cpu, recorder};
	if (!prepare(recorder, err))
		return NULL;
	if (!programs_load(recorder->collector.bpf, err)) {
		*try_again = errno != ENOMEM && kernel_unwinder_fall_back(unwinder, err);
		if (!uname(&system))
			minimum_explain_run(recorder->config, system.release, err);
		return NULL;
	}
	if (kernel_unwinder_prove(&recorder->unwinder, recorder->collector.bpf, err) &&
	    collector_attach(&recorder->collector, err) && hotplug_start(&recorder->hotplug, err) &&
	    watchers_start(&recorder->watchers, recorder->config, err) &&
	    window_begin(&recorder->window, err))
		return TAKE(recorder);
	return NULL;
}

struct recorder *recorder_open(const struct collect_config *config, struct error *err)
{
	struct kernel_unwinder unwinder = kernel_unwinder_for(config);
	struct recorder *recorder = NULL;

	for (bool try_again = true; try_again;) {
		try_again = false;
		recorder = open_with(&unwinder, &try_again, err);
	}
	if (!recorder && (err->errno_value == EPERM || err->errno_value == EACCES))
		diagnosis_explain(err);
	return recorder;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	collector_close(&recorder->collector);
	watchers_close(&recorder->watchers);
	window_clear(&recorder->window);
	free(recorder);
}

static bool begin_times(struct recorder *recorder, struct error *err)
{
	return !recorder->config->timeline ||
	       hit_times_begin_window(&recorder->window.times, recorder->window.profile,
				      recorder->window_start_ns) ||
	       error_no_memory(err);
}

bool recorder_start(struct recorder *recorder, struct error *err)
{
	VEC_FOR_EACH(misses, &recorder->collector.attachments.misses)
		attachments_take_misses(&recorder->collector.attachments, misses);
	recorder->window_start_ns = recorder->drained_ns = clock_ns(CLOCK_MONOTONIC);
	return begin_times(recorder, err) &&
	       collector_start(&recorder->collector, recorder->window_start_ns, err);
}

void recorder_fds(const struct recorder *recorder, int fds[RECORDER_FDS])
{
	const struct watchers *watchers = &recorder->watchers;

	fds[0] = bpf_map__fd(recorder->collector.bpf->maps.wakeups);
	fds[1] = ring_buffer__epoll_fd(recorder->collector.copies);
	fds[2] = watchers->kernel ? kernel_code_fd(watchers->kernel) : -1;
	fds[3] = watchers->user ? user_code_fd(watchers->user) : -1;
}

static bool is_polled(const struct recorder *recorder)
{
	return recorder->collector.bpf->rodata->settings.tables_are_polled;
}

uint64_t recorder_due_ns(const struct recorder *recorder)
{
	uint64_t due_ns = recorder->drained_ns + DRAIN_INTERVAL_NS;

	return is_polled(recorder) ? MIN(due_ns, clock_ns(CLOCK_MONOTONIC) + POLL_INTERVAL_NS)
				   : due_ns;
}

static void add_sample(void *window, const struct raw_sample *sample)
{
	window_add_sample(window, sample);
}

static void add_losses(struct recorder *recorder)
{
	for (uint32_t event = 0; event < recorder->config->events.count; event++)
		for (enum loss_reason reason = 0; reason < LOSS_REASONS; reason++)
			window_add_loss(
				&recorder->window, event, reason,
				tables_take_loss(&recorder->collector.tables, event, reason));
	recorder->window.profile->accounts.hotplug_ticks += hotplug_take_ticks(&recorder->hotplug);
	window_add_doubts(&recorder->window,
			  recorder->collector.attachments.doubts |
				  recorder->collector.attachments.lasting_doubts);
	recorder->collector.attachments.doubts = 0;
}

static bool catch_up(struct recorder *recorder)
{
	recorder->has_failed =
		recorder->has_failed || !watchers_update(&recorder->watchers, &recorder->failure);
	if (!recorder->has_failed)
		ring_buffer__consume(recorder->collector.copies);
	return !recorder->has_failed;
}

static void note_stall(struct recorder *recorder)
{
	if (!recorder->has_stalled)
		warnings_add(
			recorder->config->warnings,
			"one of our BPF programs has not finished in %d s, perhaps in a thread "
			"that is starved of CPU time; going on without its event",
			LONGEST_WAIT_SECONDS);
	recorder->has_stalled = true;
}

/* What BPF has counted and we have not is lost, whether or not we know why. */
static void settle_accounts(struct recorder *recorder, bool is_stalled)
{
	const struct profile_bpf *bpf = recorder->collector.bpf;
	uint64_t copies_sent = bpf->bss->copies_sent;
	enum loss_reason reason = is_stalled ? LOSS_STALLED : LOSS_UNACCOUNTED;

	/* Until counting ends, some are on their way. */
	if (!bpf->bss->running && copies_sent > recorder->copies_read) {
		recorder->window.profile->accounts.seen += copies_sent - recorder->copies_read;
		recorder->copies_read = copies_sent;
	}

	uint64_t surplus =
		window_settle(&recorder->window, recorder->has_failed ? LOSS_FAILURE : reason);

	/* A stalled program's event can turn up after it was given up for lost. */
	if (surplus && !recorder->has_stalled)
		warnings_add(recorder->config->warnings,
			     "%" PRIu64 " more events arrived than BPF counted; please report this "
			     "as a bug",
			     surplus);
}

/* Before the switch, so that a span which ends unlisted is in the tables that are read next. */
static bool list_held_stacks(struct recorder *recorder, held_stacks *held)
{
	const struct profile_bpf *bpf = recorder->collector.bpf;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct error ignored;

	if (!bpf->bss->running || ((programs_hold_stacks(bpf) || during_holds_stacks(bpf)) &&
				   now < recorder->listed_ns + LISTING_INTERVAL_NS))
		return false;
	recorder->listed_ns = now;
	return programs_list_held_stacks(bpf, held, &ignored) &&
	       during_list_held_stacks(bpf, held, &ignored);
}

static void drain(struct recorder *recorder)
{
	struct window *window = &recorder->window;
	uint64_t previous_ns = recorder->drained_ns;
	held_stacks held = {0};
	bool may_forget = list_held_stacks(recorder, &held);

	recorder->drained_ns = clock_ns(CLOCK_MONOTONIC);
	window->times.drain_from_ns = previous_ns;
	window->times.drain_until_ns = recorder->drained_ns;

	bool is_stalled = !tables_switch(&recorder->collector.tables);

	if (is_stalled)
		note_stall(recorder);
	/* After the switch, so that every change before the last sample is known. */
	recorder->has_failed = !catch_up(recorder) ||
			       !tables_take_records(&recorder->collector.tables, add_sample, window,
						    &recorder->failure) ||
			       !profile_check(window->profile, &recorder->failure) ||
			       !outstanding_prune(&window->outstanding, recorder->collector.bpf,
						  &recorder->failure);

	struct bpf_counters counters = tables_take_counters(&recorder->collector.tables);

	kernel_unwinder_note(&recorder->unwinder, recorder->collector.bpf, &counters);
	window_add_counters(window, &counters);
	/* A record that --during holds can come long after the copy of its stack. */
	if (!during_holds_stacks(recorder->collector.bpf))
		span_stacks_end_drain(&window->span_stacks, &(held_stacks){0});
	else if (may_forget)
		span_stacks_end_drain(&window->span_stacks, &held);
	add_losses(recorder);
	settle_accounts(recorder, is_stalled);
	window->profile->out_of_memory |= !hit_times_limit(
		&window->times, window->profile, clock_ns(CLOCK_MONOTONIC), TIMELINE_MOST_BYTES);
	if (may_forget && !recorder->has_failed)
		watchers_forget_before(&recorder->watchers, previous_ns, &held);
	VEC_FREE(&held);
}

bool recorder_check(const struct recorder *recorder, struct error *err)
{
	if (recorder->has_failed)
		*err = recorder->failure;
	return !recorder->has_failed;
}

bool recorder_service(struct recorder *recorder, struct error *err)
{
	bool was_woken = ring_buffer__consume(recorder->collector.wakeups) > 0;

	collector_watch(&recorder->collector);
	if (was_woken)
		hotplug_follow(&recorder->hotplug);
	if (was_woken || clock_ns(CLOCK_MONOTONIC) >= recorder->drained_ns + DRAIN_INTERVAL_NS ||
	    (is_polled(recorder) && tables_are_filling(&recorder->collector.tables)))
		drain(recorder);
	else
		catch_up(recorder);
	return recorder_check(recorder, err);
}

const struct profile_bpf *recorder_programs(const struct recorder *recorder)
{
	return recorder->collector.bpf;
}

const struct window *recorder_window(const struct recorder *recorder)
{
	return &recorder->window;
}

static void add_outstanding(struct recorder *recorder, bool is_last)
{
	struct profile_bpf *bpf = recorder->collector.bpf;
	struct window *window = &recorder->window;
	struct error err;

	if (is_last)
		allocations_settle(bpf);
	window->profile->accounts.missed_frees += allocations_take_missed_frees(bpf);
	if (outstanding_add_to(&window->outstanding, bpf, &window->times, window->profile, &err) ||
	    recorder->has_failed)
		return;
	recorder->has_failed = true;
	recorder->failure = err;
}

struct profile *recorder_take(struct recorder *recorder, bool is_last, struct error *err)
{
	struct window *window = &recorder->window;

	hotplug_follow(&recorder->hotplug);
	collector_flush(&recorder->collector, is_last);
	/* The kernel counts misses for the whole window. */
	window->times.drain_from_ns = recorder->window_start_ns;
	window->times.drain_until_ns = clock_ns(CLOCK_MONOTONIC);
	VEC_FOR_EACH(misses, &recorder->collector.attachments.misses)
		window_add_misses(
			window, misses->event,
			attachments_take_misses(&recorder->collector.attachments, misses));
	drain(recorder);
	if (any_event_has(recorder->config, EVENT_LEVEL))
		add_outstanding(recorder, is_last);
	if (recorder->watchers.user)
		user_code_review(recorder->watchers.user);
	kernel_unwinder_review(&recorder->unwinder, recorder->collector.bpf);

	AUTO(profile_free) struct profile *profile = TAKE(window->profile);
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - recorder->window_start_ns;

	profile->origin.start_unix_ns = clock_ns(CLOCK_REALTIME) - age_ns;
	profile->origin.duration_ns = recorder->drained_ns - recorder->window_start_ns;
	recorder->window_start_ns = recorder->drained_ns;
	watchers_add_lines(&recorder->watchers, profile);
	if (!hit_times_end_window(&window->times, profile)) {
		error_no_memory(err);
		return NULL;
	}
	if (!window_begin(window, err) || !begin_times(recorder, err) ||
	    !outstanding_carry(&window->outstanding, profile, window->profile, err))
		return NULL;
	return TAKE(profile);
}
