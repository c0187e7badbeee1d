#include "collect/collector.h"

#include "arch/arch.h"
#include "collect/cgroups.h"
#include "collect/cpus.h"
#include "collect/during.h"
#include "util/basics.h"
#include "util/files.h"

#define RING_PER_CPU (4 * MIB)
#define LARGEST_RING (256 * MIB)
#define BATCHES_PER_RING 16

static void size_copy_ring(struct profile_bpf *bpf, uint64_t stack_bytes, size_t cpu_count)
{
	struct settings *settings = &bpf->rodata->settings;
	size_t ring = RING_PER_CPU;

	if (!stack_bytes)
		return;
	while (ring < MIN(cpu_count * RING_PER_CPU, LARGEST_RING))
		ring *= 2;
	/* One more, since the stack pointer can be anywhere in the first. */
	settings->copy_chunks = howmany(stack_bytes, COPY_CHUNK) + 1;
	settings->copy_wake_bytes = ring / BATCHES_PER_RING;
	bpf_map__set_max_entries(bpf->maps.user_copies, ring);
}

static void set_options(struct collector *collector)
{
	const struct collect_config *config = collector->config;
	struct settings *settings = &collector->bpf->rodata->settings;
	long kernel_limit = file_read_number("/proc/sys/kernel/perf_event_max_stack", MAX_FRAMES);

	settings->max_frames = MIN(kernel_limit, MAX_FRAMES);
	settings->kernel_stacks = config->kernel_stacks;
	settings->user_stacks = config->user_stacks;
	settings->split = config->split;
	settings->timeline = config->timeline;
	settings->idle = config->idle;
	settings->user_address_mask = arch_address_mask(arch_native());
	size_copy_ring(collector->bpf, config->user_stack_bytes, collector->online.count);
	fields_prepare(collector->bpf, config);
	during_prepare(collector->bpf, config);
	tables_prepare(collector->bpf, config, &collector->online);
}

static bool run_step(struct collector *collector, event_step *step, const struct event *event,
		     struct error *err)
{
	return !step || step(&collector->attachments, event, err);
}

bool collector_open(struct collector *collector, bool direct_loads, struct error *err)
{
	const struct collect_config *config = collector->config;

	if (!cpus_online(&collector->online, err) ||
	    !(collector->bpf = programs_open(direct_loads, err)))
		return false;
	collector->attachments = (struct attachments){collector->bpf, config};
	set_options(collector);
	bpf_program__set_autoload(collector->bpf->progs.on_hotplug, true);
	VEC_FOR_EACH(event, &config->events)
		if (!run_step(collector, event->kind->prepare, event, err))
			return false;
	if (config->split & SPLIT_CONTAINER && !cgroups_check_mounted("--split container", err))
		return false;
	return targets_prepare(collector->bpf, &config->targets, &collector->targets, err) &&
	       diagnosis_can_profile(err);
}

static int on_wakeup(void *context, void *data, size_t size)
{
	(void)context, (void)data, (void)size;
	return 0;
}

static int on_copy(void *context, void *data, size_t size)
{
	const struct collector *collector = context;
	struct raw_sample sample = raw_sample_of_copy(data);

	(void)size;
	return collector->on_copy(collector->context, &sample) ? 0 : -EAGAIN;
}

bool collector_attach(struct collector *collector, struct error *err)
{
	struct profile_bpf *bpf = collector->bpf;

	collector->wakeups =
		ring_buffer__new(bpf_map__fd(bpf->maps.wakeups), on_wakeup, NULL, NULL);
	collector->copies =
		ring_buffer__new(bpf_map__fd(bpf->maps.user_copies), on_copy, collector, NULL);
	if (!collector->wakeups || !collector->copies)
		return error_errno(err, "cannot map a BPF ring buffer");
	collector->attachments.copies = collector->copies;
	if (!tables_open(&collector->tables, bpf, err) ||
	    !fields_install(bpf, collector->config, &collector->split_tables, err))
		return false;
	VEC_FOR_EACH(event, &collector->config->events)
		if (!run_step(collector, event->kind->attach, event, err))
			return false;
	return attachments_keep(&collector->attachments, bpf_program__attach(bpf->progs.on_hotplug),
				"CPU hot-plug", err) &&
	       targets_attach(&collector->attachments, &collector->targets, err);
}

bool collector_add_cpu(struct collector *collector, int cpu, struct error *err)
{
	attachments_remove_cpu(&collector->attachments, cpu);
	VEC_FOR_EACH(event, &collector->config->events)
		if (event->kind->attach_cpu &&
		    !event->kind->attach_cpu(&collector->attachments, event, cpu, err))
			return false;
	return true;
}

/* Calls go first, since those of --during decide which of the other events' spans count. */
#define FOR_EACH_EVENT_CALLS_FIRST(event, events) \
	for (int of_calls = 1; of_calls >= 0; of_calls--) \
		VEC_FOR_EACH(event, events) \
			if (!((event)->traits & EVENT_CALLS) == !of_calls)

bool collector_start(struct collector *collector, uint64_t now_ns, struct error *err)
{
	collector->bpf->bss->run_start_ns = now_ns;
	__atomic_store_n(&collector->bpf->bss->running, 1, __ATOMIC_SEQ_CST);
	FOR_EACH_EVENT_CALLS_FIRST(event, &collector->config->events)
		if (!run_step(collector, event->kind->start, event, err))
			return false;
	return true;
}

static void run_or_warn(struct collector *collector, event_step *step, const struct event *event)
{
	struct error err;

	if (!run_step(collector, step, event, &err))
		warnings_add(collector->config->warnings, "%s", err.message);
}

void collector_watch(struct collector *collector)
{
	VEC_FOR_EACH(event, &collector->config->events)
		run_or_warn(collector, event->kind->watch, event);
}

void collector_flush(struct collector *collector, bool is_last)
{
	collector_watch(collector);
	collector->bpf->bss->run_is_ending = is_last;
	FOR_EACH_EVENT_CALLS_FIRST(event, &collector->config->events)
		run_or_warn(collector, event->kind->flush, event);
	targets_review(&collector->attachments);
	if (!is_last) {
		fields_make_room(collector->bpf, &collector->split_tables);
		return;
	}
	__atomic_store_n(&collector->bpf->bss->running, 0, __ATOMIC_SEQ_CST);
	VEC_FOR_EACH(event, &collector->config->events)
		run_or_warn(collector, event->kind->finish, event);
	fields_finish(collector->bpf, collector->config);
}

void collector_close(struct collector *collector)
{
	attachments_clear(&collector->attachments);
	ring_buffer__free(collector->wakeups);
	ring_buffer__free(collector->copies);
	map_view_close(&collector->split_tables.slots);
	tables_close(&collector->tables);
	profile_bpf__destroy(collector->bpf);
	VEC_FREE(&collector->online);
	VEC_FREE(&collector->targets);
}
