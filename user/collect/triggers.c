#include "collect/triggers.h"

#include "collect/bpf_loading.h"
#include "collect/events/kprobes.h"
#include "collect/events/tracepoints.h"
#include "collect/perf_open.h"
#include "collect/preemption.h"
#include "collect/program_misses.h"
#include "collect/samplers.h"
#include "collect/sleepers.h"
#include "collect/syscall_dispatch.h"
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
	struct syscall_dispatch syscalls;
	struct bpf_program **tracepoint_programs; /* by event */
	bool kernel_preempts, has_warned_of_preemption;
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

static void warn_of_preemption(struct triggers *triggers, const struct event *event)
{
	if (!triggers->has_warned_of_preemption)
		warnings_add(triggers->config->warnings,
			     "this kernel skips %s on a CPU where a thread was preempted in our "
			     "program, and such hits are lost as nested; %s",
			     event->name,
			     event->tracepoint_id
				     ? "raw_syscalls:* has no such losses"
				     : "access to tracefs avoids that (see 'kprobe-prof check')");
	triggers->has_warned_of_preemption = true;
}

static struct bpf_program *program_for_syscall(struct triggers *triggers, const struct event *event,
					       uint32_t index)
{
	struct profile_bpf *bpf = triggers->bpf;

	if (!triggers->kernel_preempts)
		return bpf->progs.on_syscall;
	if (syscall_dispatch_add(&triggers->syscalls, bpf, event, index))
		return bpf->progs.on_any_syscall;
	warn_of_preemption(triggers, event);
	return bpf->progs.on_syscall;
}

/* A raw tracepoint costs less, detaches at once, and is not dropped inside other BPF programs. */
static struct bpf_program *program_for_tracepoint(struct triggers *triggers,
						  const struct event *event, uint32_t index)
{
	if (tracepoint_is_syscall(event->name))
		return program_for_syscall(triggers, event, index);

	bool is_preempted =
		triggers->kernel_preempts && tracepoint_can_be_preempted(event->raw_name);

	if (event->reads_fields || triggers->raw_slots_used == RAW_TRACEPOINT_SLOTS ||
	    (is_preempted && event->tracepoint_id))
		return triggers->bpf->progs.on_tracepoint;
	if (is_preempted)
		warn_of_preemption(triggers, event);
	triggers->bpf->rodata->settings.raw_events[triggers->raw_slots_used] = index;
	return raw_program(triggers, triggers->raw_slots_used++);
}

static bool is_raw(const struct bpf_program *program)
{
	return bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT;
}

static bool choose_tracepoint(struct triggers *triggers, const struct event *event,
			      struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;
	uint32_t index = config_event_index(triggers->config, event);
	struct bpf_program *program = program_for_tracepoint(triggers, event, index);

	triggers->tracepoint_programs[index] = program;
	bpf_program__set_autoload(program, true);
	bpf->rodata->reads_fields |= event->reads_fields;
	bpf->rodata->most_field_tests =
		MAX(bpf->rodata->most_field_tests, event->fields.test_count);
	return is_raw(program) || event->tracepoint_id ||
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
	bpf_map__set_max_entries(bpf->maps.spare_sleeps, sleepers_spare_count());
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

static bool choose_fork_record(struct triggers *triggers, struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;

	if (!events_find_field("sched:sched_process_fork", "child_pid",
			       &triggers->fork_tracepoint_id,
			       &bpf->rodata->settings.child_pid_offset, err))
		return false;
	bpf_program__set_autoload(bpf->progs.on_fork_record, true);
	return true;
}

static bool choose_followers(struct triggers *triggers, struct error *err)
{
	struct profile_bpf *bpf = triggers->bpf;

	bpf_program__set_autoload(bpf->progs.on_hotplug, true);
	if (!triggers->config->targets.command)
		return true;
	bpf_program__set_autoload(bpf->progs.on_exec, true);
	if (!kernel_has_btf())
		return choose_fork_record(triggers, err);
	bpf_program__set_autoload(bpf->progs.on_fork, true);
	/* The kernel can skip either program, for different reasons; noting a fork twice is safe.
	 */
	if (triggers->kernel_preempts)
		choose_fork_record(triggers, &(struct error){0});
	return true;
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
	triggers->tracepoint_programs = calloc(config->events.count, sizeof(struct bpf_program *));
	triggers->kernel_preempts =
		(config->targets.command || config_has_event(config, EVENT_TRACEPOINT)) &&
		kernel_preempts_tracepoints();

	bool chosen = (triggers->tracepoint_programs || error_no_memory(err)) &&
		      choose_followers(triggers, err);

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
	syscall_dispatch_close(&triggers->syscalls);
	free(triggers->tracepoint_programs);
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
	const struct bpf_program *program = triggers->tracepoint_programs[index];

	if (event->reads_fields &&
	    bpf_map_update_elem(bpf_map__fd(triggers->bpf->maps.field_programs), &index,
				&event->fields, 0))
		return error_errno(err, "cannot set the filter of %s", event->name);
	if (!watch_misses(triggers, program, index, err))
		return false;
	if (program == triggers->bpf->progs.on_any_syscall)
		return true;
	return keep_link(triggers,
			 is_raw(program)
				 ? bpf_program__attach_raw_tracepoint(program, event->raw_name)
				 : link_tracepoint(program, event->tracepoint_id, index),
			 event->name, err);
}

static bool attach_syscall_dispatch(struct triggers *triggers, struct error *err)
{
	const struct bpf_program *program = triggers->bpf->progs.on_any_syscall;

	for (uint32_t direction = 0; direction < SYSCALL_DIRECTIONS; direction++) {
		uint32_t id = triggers->syscalls.tracepoint_ids[direction];

		if (id && !keep_link(triggers, link_tracepoint(program, id, direction),
				     "system calls", err))
			return false;
	}
	return true;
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
	if (kernel_has_btf() &&
	    !keep_link(triggers, bpf_program__attach(bpf->progs.on_fork), "fork", err))
		return false;
	if (bpf_program__autoload(bpf->progs.on_fork_record) &&
	    !keep_link(triggers,
		       link_tracepoint(bpf->progs.on_fork_record, triggers->fork_tracepoint_id, 0),
		       "fork", err))
		return false;
	return keep_link(triggers, bpf_program__attach(bpf->progs.on_exec), "exec", err);
}

bool triggers_attach(struct triggers *triggers, struct error *err)
{
	VEC_FOR_EACH(event, &triggers->config->events)
		if (!attach_event(triggers, event, err))
			return false;
	return attach_syscall_dispatch(triggers, err) && attach_followers(triggers, err);
}

bool triggers_add_cpu(struct triggers *triggers, int cpu, struct error *err)
{
	return samplers_add_cpu(&triggers->samplers, cpu, err);
}

void triggers_take_misses(struct triggers *triggers, missed_hits_fn *handle, void *context)
{
	VEC_FOR_EACH(probe, &triggers->probe_programs) {
		uint64_t misses = program_misses(probe->program);

		if (handle && misses > probe->misses)
			handle(context, probe->event, misses - probe->misses);
		probe->misses = MAX(probe->misses, misses);
	}
}
