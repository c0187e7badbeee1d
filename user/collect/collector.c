#include "collect/collector.h"

#include "collect/cpus.h"
#include "collect/diagnosis.h"
#include "collect/kernel_unwinder.h"
#include "collect/sleepers.h"
#include "collect/tables.h"
#include "collect/targets.h"
#include "collect/triggers.h"
#include "util/basics.h"
#include "util/files.h"

#include <bpf/bpf.h>

#define DRAIN_INTERVAL_NS NS_PER_SECOND
#define NOTABLE_DELAY_NS (100 * NS_PER_MS)
#define SNAPSHOT_RING_PER_CPU (4 * MIB)
#define LARGEST_SNAPSHOT_RING (256 * MIB)

struct collector {
	const struct collect_config *config;
	id_list online;
	target_keys targets;
	struct profile_bpf *bpf;
	struct map_view generations;
	int generations_fd;
	struct triggers *triggers;
	struct tables tables;
	struct ring_buffer *wakeups, *snapshots;
	struct window window;
	uint64_t window_start_ns, drained_ns, code_updated_ns;
	struct error snapshot_error;
	bool warned_of_unwinder;
};

/* Made here, because the watchers of code need it before the programs can be loaded. */
static bool share_generations(struct collector *collector, struct error *err)
{
	struct bpf_map *map = collector->bpf->maps.generations;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = bpf_map__map_flags(map));

	collector->generations_fd =
		bpf_map_create(bpf_map__type(map), bpf_map__name(map), bpf_map__key_size(map),
			       bpf_map__value_size(map), bpf_map__max_entries(map), &options);
	if (collector->generations_fd < 0 || bpf_map__reuse_fd(map, collector->generations_fd))
		return error_errno(err, "cannot create a BPF map");
	return map_view_open_whole(&collector->generations, map, err);
}

static bool append_ids(id_list *list, const id_list *more)
{
	VEC_FOR_EACH(id, more)
		if (!VEC_PUSH(list, *id))
			return false;
	return true;
}

static struct user_code *watch_user_code(const struct code_watch_setup *setup,
					 const struct target_config *targets, struct error *err)
{
	struct user_code *code = NULL;
	id_list ids = {0};

	if (append_ids(&ids, &targets->pids) && append_ids(&ids, &targets->tids) &&
	    (!targets->command || VEC_PUSH(&ids, targets->command)))
		code = user_code_open(setup, ids.items, ids.count, err);
	else
		error_no_memory(err);
	VEC_FREE(&ids);
	return code;
}

static void serve_observer(const struct window *window, const struct window_observer *observer)
{
	if (window->kernel_code && observer->on_bpf_program)
		kernel_code_on_bpf_program(window->kernel_code, observer->on_bpf_program,
					   observer->context);
	if (window->user_code && observer->on_profile)
		user_code_keep_files(window->user_code);
}

static bool watch_code(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	struct window *window = &collector->window;
	struct code_watch_setup setup = {config->warnings, collector->online.items,
					 collector->online.count, collector->generations_fd,
					 collector->generations.bytes};

	if (config->kernel_stacks && !(window->kernel_code = kernel_code_open(&setup, err)))
		return false;
	if (config->user_stacks)
		window->user_code = watch_user_code(&setup, &config->targets, err);
	serve_observer(window, &config->observer);
	return !config->user_stacks || window->user_code;
}

static void set_core_text(struct settings *settings, const struct kernel_code *code)
{
	uint64_t start, end;

	kernel_code_core_text(code, &start, &end);
	settings->core_start = start;
	settings->core_size = end - start;
	settings->init_start = kernel_code_marker(code, "_sinittext");
	end = kernel_code_marker(code, "_einittext");
	settings->init_size = settings->init_start && end ? end - settings->init_start : 0;
}

static void set_snapshots(struct collector *collector)
{
	struct settings *settings = &collector->bpf->rodata->settings;
	size_t ring = SNAPSHOT_RING_PER_CPU;

	while (ring < MIN(collector->online.count * SNAPSHOT_RING_PER_CPU, LARGEST_SNAPSHOT_RING))
		ring *= 2;
	/* One more, since the stack pointer can be anywhere in the first. */
	settings->snapshot_chunks =
		howmany(collector->config->user_stack_bytes, SNAPSHOT_CHUNK) + 1;
	settings->snapshot_wake_bytes = ring / 16;
	bpf_map__set_max_entries(collector->bpf->maps.snapshots, ring);
}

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
	if (config->user_stack_bytes)
		set_snapshots(collector);
	tables_prepare(collector->bpf, config, &collector->online);
}

static bool prepare(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;

	if (!cpus_online(&collector->online, err) ||
	    !(collector->bpf = programs_open(kernel_unwinder_wants_direct_loads(config), err)))
		return false;
	set_options(collector);
	collector->triggers = triggers_new(collector->bpf, config, err);
	if (!collector->triggers ||
	    !targets_prepare(collector->bpf, &config->targets, &collector->targets, err) ||
	    !diagnosis_can_profile(err) || !share_generations(collector, err) ||
	    !watch_code(collector, err))
		return false;
	if (config->kernel_stacks)
		set_core_text(&collector->bpf->rodata->settings, collector->window.kernel_code);
	return kernel_unwinder_prepare(collector->bpf, config, collector->window.kernel_code, err);
}

static bool update_code(struct collector *collector, struct error *err)
{
	const struct window *window = &collector->window;

	collector->code_updated_ns = clock_ns(CLOCK_MONOTONIC);
	return (!window->kernel_code || kernel_code_update(window->kernel_code, err)) &&
	       (!window->user_code || user_code_update(window->user_code, err));
}

static int on_wakeup(void *context, void *data, size_t size)
{
	(void)context;
	(void)data;
	(void)size;
	return 0;
}

static int on_snapshot(void *context, void *data, size_t size)
{
	struct collector *collector = context;
	const struct stack_snapshot *snapshot = data;
	bool is_new = snapshot->time_ns >= collector->code_updated_ns;

	(void)size;
	if (is_new && !update_code(collector, &collector->snapshot_error))
		return -ECANCELED;
	window_add_snapshot(&collector->window, snapshot);
	/* libbpf would go on for as long as the kernel keeps up with it. */
	return is_new ? -EAGAIN : 0;
}

static struct ring_buffer *open_ring(const struct bpf_map *map, ring_buffer_sample_fn handle,
				     struct collector *collector, struct error *err)
{
	struct ring_buffer *ring = ring_buffer__new(bpf_map__fd(map), handle, collector, NULL);

	if (!ring)
		error_errno(err, "cannot map the BPF ring buffer '%s'", bpf_map__name(map));
	return ring;
}

static bool add_cpu(struct collector *collector, int cpu, struct error *err)
{
	const struct window *window = &collector->window;

	/* The samplers first: the watchers may take a while to catch up with what they missed. */
	return triggers_add_cpu(collector->triggers, cpu, err) &&
	       (!window->kernel_code || kernel_code_add_cpu(window->kernel_code, cpu, err)) &&
	       (!window->user_code || user_code_add_cpu(window->user_code, cpu, err));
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

	collector->wakeups = open_ring(bpf->maps.wakeups, on_wakeup, collector, err);
	collector->snapshots = open_ring(bpf->maps.snapshots, on_snapshot, collector, err);
	return collector->wakeups && collector->snapshots &&
	       tables_open(&collector->tables, bpf, err) &&
	       targets_fill(bpf, &collector->targets, err) &&
	       triggers_attach(collector->triggers, err) && add_online_cpus(collector, err);
}

struct collector *collector_open(const struct collect_config *config, struct error *err)
{
	struct collector *collector = calloc(1, sizeof(*collector));

	if (!collector) {
		error_no_memory(err);
		return NULL;
	}
	collector->config = collector->window.config = config;
	collector->generations_fd = -1;
	if (prepare(collector, err) && programs_load(collector->bpf, err) &&
	    kernel_unwinder_prove(collector->bpf, config, err) && attach(collector, err) &&
	    window_begin(&collector->window, err))
		return collector;
	collector_close(collector);
	if (err->errno_value == EPERM || err->errno_value == EACCES)
		diagnosis_explain(err);
	return NULL;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	triggers_free(collector->triggers);
	ring_buffer__free(collector->wakeups);
	ring_buffer__free(collector->snapshots);
	tables_close(&collector->tables);
	kernel_code_close(collector->window.kernel_code);
	user_code_close(collector->window.user_code);
	window_clear(&collector->window);
	map_view_close(&collector->generations);
	close_at_exit(&collector->generations_fd);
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
	const struct window *window = &collector->window;

	fds[0] = bpf_map__fd(collector->bpf->maps.wakeups);
	fds[1] = ring_buffer__epoll_fd(collector->snapshots);
	fds[2] = window->kernel_code ? kernel_code_fd(window->kernel_code) : -1;
	fds[3] = window->user_code ? user_code_fd(window->user_code) : -1;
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

static bool read_snapshots(struct collector *collector, struct error *err)
{
	if (ring_buffer__consume(collector->snapshots) != -ECANCELED)
		return true;
	*err = collector->snapshot_error;
	return false;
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
}

static bool drain(struct collector *collector, struct error *err)
{
	struct window *window = &collector->window;
	uint64_t previous_ns = collector->drained_ns;

	collector->drained_ns = clock_ns(CLOCK_MONOTONIC);
	tables_switch(&collector->tables);
	/* After the switch, so that every change before the last sample is known. */
	if (!update_code(collector, err) || !read_snapshots(collector, err) ||
	    !tables_take_records(&collector->tables, add_record, window, err))
		return false;

	struct hit_counters counters = tables_take_counters(&collector->tables);

	kernel_unwinder_review(collector->config, &counters, &collector->warned_of_unwinder);
	window_add_counters(window, &counters);
	add_losses(collector);
	if (window->kernel_code)
		kernel_code_forget_before(window->kernel_code, previous_ns);
	if (window->user_code)
		user_code_forget_before(window->user_code, previous_ns);
	return profile_check(window->profile, err);
}

bool collector_service(struct collector *collector, struct error *err)
{
	bool was_woken = ring_buffer__consume(collector->wakeups) > 0;

	if (was_woken)
		follow_hotplug(collector);
	if (was_woken || clock_ns(CLOCK_MONOTONIC) >= collector_due_ns(collector))
		return drain(collector, err);
	return update_code(collector, err) && read_snapshots(collector, err);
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
		return NULL;
	if (is_last)
		__atomic_store_n(&collector->bpf->bss->running, 0, __ATOMIC_SEQ_CST);
	triggers_take_misses(collector->triggers, add_misses, window);
	if (!drain(collector, err))
		return NULL;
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
		observer->on_profile(observer->context, profile, window->user_code);
	return window_begin(window, err) ? TAKE(profile) : NULL;
}
