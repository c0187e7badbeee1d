#include "collect/triggers.h"

#include "collect/bpf_loading.h"
#include "collect/perf_open.h"
#include "collect/samplers.h"
#include "events/kprobes.h"
#include "util/basics.h"
#include "util/scope.h"

#include <bpf/bpf.h>
#include <sched.h>

/* A probe program, and the hits that the kernel has said it skipped. */
struct probe_program {
	const struct bpf_program *program;
	uint32_t event;
	uint64_t misses;
};

struct triggers {
	struct profile_bpf *bpf;
	const struct collect_config *config;
	struct samplers samplers;
	uint32_t raw_slots_used;
	uint32_t fork_tracepoint_id;
	VEC(struct bpf_link *) links;
	VEC(struct kprobe_links *) kprobes;
	VEC(struct probe_program) probe_programs;
};

static struct bpf_program *raw_program(const struct triggers *triggers, uint32_t slot)
{
	char name[32];

	snprintf(name, sizeof(name), "on_raw_%02o", slot);
	return bpf_object__find_program_by_name(triggers->bpf->obj, name);
}

static struct bpf_program *raw_program_of(const struct triggers *triggers, uint32_t event)
{
	for (uint32_t slot = 0; slot < triggers->raw_slots_used; slot++)
		if (triggers->bpf->rodata->settings.raw_events[slot] == event)
			return raw_program(triggers, slot);
	return NULL;
}

/* A raw tracepoint costs less, detaches at once, and is not dropped inside other BPF programs. */
static bool choose_tracepoint(struct triggers *triggers, const struct event *event,
			      struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;

	if (event->raw_name && !event->reads_fields &&
	    triggers->raw_slots_used < RAW_TRACEPOINT_SLOTS) {
		uint32_t slot = triggers->raw_slots_used++;

		bpf->rodata->settings.raw_events[slot] =
			config_event_index(triggers->config, event);
		bpf_program__set_autoload(raw_program(triggers, slot), true);
		return true;
	}
	bpf_program__set_autoload(bpf->progs.on_tracepoint, true);
	bpf->rodata->reads_fields |= event->reads_fields;
	bpf->rodata->most_field_tests =
		MAX(bpf->rodata->most_field_tests, event->fields.test_count);
	return event->tracepoint_id ||
	       error_set(err,
			 "more than %d tracepoints need tracefs, which cannot be read here; "
			 "name fewer, or see 'kprobe-prof check'",
			 RAW_TRACEPOINT_SLOTS);
}

static bool choose_off_cpu(struct profile_bpf *bpf, uint32_t event, struct error *err)
{
	bpf->rodata->settings.off_cpu_event = event;
	bpf_map__set_autocreate(bpf->maps.sleeps, true);
	bpf_map__set_autocreate(bpf->maps.early_sleeps, true);
	bpf_program__set_autoload(bpf->progs.on_switch, true);
	bpf_program__set_autoload(bpf->progs.find_sleepers, true);
	bpf_program__set_autoload(bpf->progs.count_sleepers, true);
	return kernel_has_btf() ||
	       error_set(err, "off-cpu needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF); "
			      "-e sched:sched_switch counts the same stacks, without their times");
}

static bool choose_programs(struct triggers *triggers, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;

	switch (event->kind) {
	case EVENT_TRACEPOINT:
		return choose_tracepoint(triggers, event, err);
	case EVENT_OFF_CPU:
		return choose_off_cpu(bpf, config_event_index(triggers->config, event), err);
	case EVENT_KPROBE:
		bpf_program__set_autoload(bpf->progs.on_kprobe, true);
		bpf_program__set_autoload(bpf->progs.on_kprobe_multi, kprobes_have_multi());
		return true;
	default:
		return samplers_prepare(&triggers->samplers, event, err);
	}
}

static struct bpf_program *fork_program(const struct profile_bpf *bpf)
{
	return kernel_has_btf() ? bpf->progs.on_fork : bpf->progs.on_fork_record;
}

static bool choose_followers(struct triggers *triggers, struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;

	bpf_program__set_autoload(bpf->progs.on_hotplug, true);
	if (!triggers->config->targets.command)
		return true;
	bpf_program__set_autoload(bpf->progs.on_exec, true);
	bpf_program__set_autoload(fork_program(bpf), true);
	return kernel_has_btf() || events_find_field("sched:sched_process_fork", "child_pid",
						     &triggers->fork_tracepoint_id,
						     &bpf->rodata->settings.child_pid_offset, err);
}

struct triggers *triggers_new(struct profile_bpf *bpf, const struct collect_config *config,
			      struct error *err)
{
	struct triggers *triggers = calloc(1, sizeof(*triggers));

	if (!triggers) {
		error_no_memory(err);
		return NULL;
	}
	*triggers = (struct triggers){bpf, config, .samplers = {bpf, config}};
	bpf_map__set_max_entries(bpf->maps.field_programs, config->events.count);

	bool chosen = choose_followers(triggers, err);

	VEC_FOR_EACH(event, &config->events)
		chosen = chosen && choose_programs(triggers, event, err);
	if (chosen)
		return triggers;
	triggers_free(triggers);
	return NULL;
}

void triggers_free(struct triggers *triggers)
{
	if (!triggers)
		return;
	samplers_close(&triggers->samplers);
	VEC_FOR_EACH(link, &triggers->links)
		bpf_link__destroy(*link);
	VEC_FOR_EACH(links, &triggers->kprobes)
		kprobes_detach(*links);
	VEC_FREE(&triggers->links);
	VEC_FREE(&triggers->kprobes);
	VEC_FREE(&triggers->probe_programs);
	free(triggers);
}

static bool keep_link(struct triggers *triggers, struct bpf_link *link, const char *name,
		      struct error *err)
{
	if (!link)
		return error_errno(err, "cannot attach to %s", name);
	if (VEC_PUSH(&triggers->links, link))
		return true;
	bpf_link__destroy(link);
	return error_no_memory(err);
}

static bool watch_misses(struct triggers *triggers, const struct bpf_program *program,
			 uint32_t event, struct error *err)
{
	if (bpf_program__fd(program) < 0)
		return true;
	VEC_FOR_EACH(known, &triggers->probe_programs) {
		if (known->program == program) {
			known->event = SEVERAL_EVENTS;
			return true;
		}
	}
	return VEC_PUSH(&triggers->probe_programs, (struct probe_program){program, event}) ||
	       error_no_memory(err);
}

/* Once, on any CPU: a tracepoint's programs run on all of them. */
static struct bpf_link *link_tracepoint(const struct bpf_program *program, uint32_t id,
					uint32_t cookie)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = id};

	return link_perf_event(program, &attr, sched_getcpu(), cookie);
}

static bool attach_tracepoint(struct triggers *triggers, const struct event *event, uint32_t index,
			      struct error *err)
{
	const struct bpf_program *raw = raw_program_of(triggers, index);
	const struct bpf_program *classic = triggers->bpf->progs.on_tracepoint;

	if (raw)
		return keep_link(triggers, bpf_program__attach_raw_tracepoint(raw, event->raw_name),
				 event->name, err) &&
		       watch_misses(triggers, raw, index, err);
	if (event->reads_fields &&
	    bpf_map_update_elem(bpf_map__fd(triggers->bpf->maps.field_programs), &index,
				&event->fields, 0))
		return error_errno(err, "cannot set the filter of %s", event->name);
	return keep_link(triggers, link_tracepoint(classic, event->tracepoint_id, index),
			 event->name, err) &&
	       watch_misses(triggers, classic, index, err);
}

static bool attach_kprobes(struct triggers *triggers, const struct event *event, uint32_t index,
			   struct error *err)
{
	const struct bpf_program *multi = triggers->bpf->progs.on_kprobe_multi;
	const struct bpf_program *single = triggers->bpf->progs.on_kprobe;
	struct kprobe_programs programs = {MAX(bpf_program__fd(multi), -1),
					   bpf_program__fd(single)};
	struct kprobe_links *links =
		kprobes_attach(event, programs, index, triggers->config->warnings, err);

	if (!links)
		return false;
	if (!VEC_PUSH(&triggers->kprobes, links)) {
		kprobes_detach(links);
		return error_no_memory(err);
	}
	return watch_misses(triggers, multi, index, err) &&
	       watch_misses(triggers, single, index, err);
}

static bool attach_event(struct triggers *triggers, const struct event *event, struct error *err)
{
	const struct bpf_program *on_switch = triggers->bpf->progs.on_switch;
	uint32_t index = config_event_index(triggers->config, event);

	switch (event->kind) {
	case EVENT_TRACEPOINT:
		return attach_tracepoint(triggers, event, index, err);
	case EVENT_KPROBE:
		return attach_kprobes(triggers, event, index, err);
	case EVENT_OFF_CPU:
		return keep_link(triggers, bpf_program__attach(on_switch), "the scheduler", err) &&
		       watch_misses(triggers, on_switch, index, err);
	default:
		return true;
	}
}

static bool attach_followers(struct triggers *triggers, struct error *err)
{
	const struct profile_bpf *bpf = triggers->bpf;

	if (!keep_link(triggers, bpf_program__attach(bpf->progs.on_hotplug), "CPU hot-plug", err))
		return false;
	if (!triggers->config->targets.command)
		return true;
	return keep_link(triggers,
			 kernel_has_btf() ? bpf_program__attach(fork_program(bpf))
					  : link_tracepoint(fork_program(bpf),
							    triggers->fork_tracepoint_id, 0),
			 "fork", err) &&
	       keep_link(triggers, bpf_program__attach(bpf->progs.on_exec), "exec", err);
}

bool triggers_attach(struct triggers *triggers, struct error *err)
{
	VEC_FOR_EACH(event, &triggers->config->events)
		if (!attach_event(triggers, event, err))
			return false;
	return attach_followers(triggers, err);
}

bool triggers_add_cpu(struct triggers *triggers, int cpu, struct error *err)
{
	return samplers_add_cpu(&triggers->samplers, cpu, err);
}

void triggers_take_misses(struct triggers *triggers, missed_hits_fn *handle, void *context)
{
	VEC_FOR_EACH(probe, &triggers->probe_programs) {
		struct bpf_prog_info info = {0};
		__u32 size = sizeof(info);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(probe->program), &info, &size))
			continue;
		if (handle && info.recursion_misses > probe->misses)
			handle(context, probe->event, info.recursion_misses - probe->misses);
		probe->misses = info.recursion_misses;
	}
}
