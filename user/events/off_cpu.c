/* -e off-cpu: a span from when a thread leaves its CPU until it runs again. */
#include "collect/bpf_loading.h"
#include "collect/remote_reads.h"
#include "events/kind.h"
#include "events/sleeper_copies.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* For threads that start in a burst. Each takes 2 KiB. */
#define SPARE_SPANS 256

static uint32_t spare_count(void)
{
	struct utsname system;
	struct sysinfo load;

	/* There, any of the threads that are asleep at the start may be refused task storage. */
	if (!uname(&system) && strstr(system.version, "PREEMPT_RT") && !sysinfo(&load))
		return SPARE_SPANS + load.procs;
	return SPARE_SPANS;
}

static bool is_available(struct error *err)
{
	return kernel_has_btf() ||
	       error_set(err, "off-cpu needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF); "
			      "-e sched:sched_switch counts the same stacks, without their times");
}

static bool keeps_runnable_time(const struct collect_config *config)
{
	return config->sleep_states & SLEEP_RUNNABLE;
}

static bool takes_wakers(const struct collect_config *config)
{
	return config->wakers && config->sleep_states != SLEEP_RUNNABLE;
}

/* A wait whose end was missed cannot be left until the thread's next one. */
static bool checks_switch_ins(const struct collect_config *config)
{
	return (config->during || config->user_stack_bytes) &&
	       kernel_btf_mentions("btf_trace_sched_exit_tp");
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	const struct collect_config *config = attachments->config;

	(void)err;
	bpf->rodata->off_cpu_event = event->index;
	bpf->rodata->sleep_states = config->sleep_states;
	bpf->rodata->min_sleep_ns = config->min_sleep_ns;
	bpf->rodata->with_wakers = config->wakers;
	bpf->rodata->misses_switch_ins = !feature_is_allowed("switch-ins");
	bpf_map__set_autocreate(bpf->maps.sleeps, true);
	bpf_map__set_autocreate(bpf->maps.early_sleeps, true);
	bpf_map__set_autocreate(bpf->maps.wakings, config->wakers);
	bpf_map__set_max_entries(bpf->maps.spare_spans, spare_count() * (1 + config->wakers));
	bpf_program__set_autoload(bpf->progs.on_switch, true);
	bpf_program__set_autoload(bpf->progs.check_switch_in, checks_switch_ins(config));
	bpf_program__set_autoload(bpf->progs.on_wakeup, true);
	bpf_program__set_autoload(bpf->progs.on_new_thread, keeps_runnable_time(config));
	bpf_program__set_autoload(bpf->progs.on_waking, takes_wakers(config));
	bpf_program__set_autoload(bpf->progs.find_sleepers, true);
	bpf_program__set_autoload(bpf->progs.count_sleepers, true);
	bpf_program__set_autoload(bpf->progs.list_held_stacks, true);
	sleeper_copies_prepare(attachments);
	return true;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;

	/* First, since the copy of a stack is made only for a wait that has ended. */
	if (bpf_program__autoload(bpf->progs.check_switch_in) &&
	    !attachments_keep(attachments, bpf_program__attach(bpf->progs.check_switch_in),
			      "the end of a switch", err))
		return false;
	/* A waker that is missed shows as [unknown], and is no lost event. */
	return sleeper_copies_attach(attachments, err) &&
	       attachments_attach(attachments, bpf->progs.on_switch, event, err) &&
	       attachments_attach(attachments, bpf->progs.on_wakeup, event, err) &&
	       (!keeps_runnable_time(attachments->config) ||
		attachments_attach(attachments, bpf->progs.on_new_thread, event, err)) &&
	       (!takes_wakers(attachments->config) ||
		attachments_keep(attachments, bpf_program__attach(bpf->progs.on_waking),
				 "sched_waking", err));
}

static bool find_sleepers(struct attachments *attachments, const struct event *event,
			  struct error *err)
{
	(void)event;
	return remote_reads_visit_tasks(attachments, attachments->bpf->progs.find_sleepers, err);
}

static bool count_sleepers(struct attachments *attachments, const struct event *event,
			   struct error *err)
{
	(void)event;
	if (!programs_visit_tasks(attachments->bpf->progs.count_sleepers, err))
		return error_set(err, "%s; waits that are still going on are missing",
				 err->message);
	return sleeper_copies_flush(attachments, err);
}

const struct event_kind off_cpu_kind = {
	.syntax = "off-cpu",
	.help = "time blocked or waiting for a CPU, in microseconds",
	.unit = "microseconds",
	.traits = EVENT_TIMED | EVENT_SLEEPS,
	.is_available = is_available,
	.needs_linux = "5.18",
	.checks =
		(const struct feature_check[]){
			{"blocked time (-e off-cpu)", NULL, "-K -e off-cpu", true}, {0}},
	.check_place = 3,
	.prepare = prepare,
	.attach = attach,
	.start = find_sleepers,
	.flush = count_sleepers,
};
