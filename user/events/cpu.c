#include "events/cpu.h"

#include "collect/cpus.h"
#include "util/basics.h"
#include "util/files.h"

#include <inttypes.h>

/* Whatever the sysctl says, the kernel's timer fires no faster. */
#define FASTEST_CLOCK_HZ 100000

bool sampler_prepare(struct attachments *attachments, const struct event *event,
		     struct bpf_program *program, struct error *err)
{
	const struct collect_config *config = attachments->config;
	long limit = MIN(file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX),
			 FASTEST_CLOCK_HZ);

	if (event_frequency(config, event) > (uint64_t)limit)
		return error_usage(err,
				   "%" PRIu64 " Hz is over the kernel's limit of %ld; lower "
				   "--frequency, or raise kernel.perf_event_max_sample_rate",
				   config->frequency, limit);
	bpf_map__set_max_entries(attachments->bpf->maps.samplers, config->events.count);
	bpf_program__set_autoload(program, true);
	return true;
}

bool sampler_attach(struct attachments *attachments, const struct event *event,
		    const struct bpf_program *program, struct perf_event_attr attr, int cpu,
		    struct error *err)
{
	const id_list *wanted = &attachments->config->targets.cpus;

	if (wanted->count && !id_list_has(wanted, cpu))
		return true;

	struct bpf_link *link = link_perf_event(program, &attr, cpu, event->index);

	return link ? attachments_add(attachments, (struct attachment){link, .cpu = cpu}, err)
		    : error_errno(err, "cannot sample %s on CPU %d", event->name, cpu);
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	attachments->bpf->rodata->clock_period_ns = NS_PER_SECOND / attachments->config->frequency;
	return sampler_prepare(attachments, event, attachments->bpf->progs.on_clock, err);
}

static bool attach_cpu(struct attachments *attachments, const struct event *event, int cpu,
		       struct error *err)
{
	/* A period, unlike a frequency, still opens after the kernel has cut its rate limit. */
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_CPU_CLOCK,
				       .sample_period = attachments->bpf->rodata->clock_period_ns};

	return sampler_attach(attachments, event, attachments->bpf->progs.on_clock, attr, cpu, err);
}

const struct event_kind cpu_kind = {
	.syntax = "cpu",
	.help = "time on a CPU, sampled by its clock",
	.unit = "samples",
	.traits = EVENT_SAMPLED | EVENT_CLOCK,
	.prepare = prepare,
	.attach_cpu = attach_cpu,
};
