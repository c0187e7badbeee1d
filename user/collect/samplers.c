#include "collect/samplers.h"

#include "collect/cpus.h"
#include "collect/perf_open.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <inttypes.h>

/* Whatever the sysctl says, the kernel's timer fires no faster. */
#define FASTEST_CLOCK_HZ 100000

bool event_is_clock(const struct event *event)
{
	return event->kind == EVENT_CPU ||
	       (event->kind == EVENT_COUNTER && event->perf_type == PERF_TYPE_SOFTWARE &&
		event->perf_config <= PERF_COUNT_SW_TASK_CLOCK);
}

static struct bpf_program *program_of(const struct samplers *samplers, const struct event *event)
{
	return event_is_clock(event) ? samplers->bpf->progs.on_clock
				     : samplers->bpf->progs.on_counter;
}

static bool by_frequency(const struct collect_config *config, const struct event *event)
{
	return event_is_clock(event) || !config->period;
}

bool samplers_prepare(struct samplers *samplers, const struct event *event, struct error *err)
{
	const struct collect_config *config = samplers->config;
	struct settings *settings = &samplers->bpf->rodata->settings;
	long limit = MIN(file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX),
			 FASTEST_CLOCK_HZ);

	if (by_frequency(config, event) && config->frequency > (uint64_t)limit)
		return error_usage(err,
				   "%" PRIu64 " Hz is over the kernel's limit of %ld; lower "
				   "--frequency, or raise kernel.perf_event_max_sample_rate",
				   config->frequency, limit);
	settings->clock_period_ns = NS_PER_SECOND / config->frequency;
	settings->counters_by_frequency = !config->period;
	bpf_map__set_max_entries(samplers->bpf->maps.samplers, config->events.count);
	bpf_program__set_autoload(program_of(samplers, event), true);
	return true;
}

struct bpf_link *link_perf_event(const struct bpf_program *program, struct perf_event_attr *attr,
				 int cpu, uint32_t cookie)
{
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = cookie);

	attr->disabled = 1;

	AUTO_CLOSE int fd = perf_open_on_cpu(attr, cpu);
	struct bpf_link *link =
		fd < 0 ? NULL : bpf_program__attach_perf_event_opts(program, fd, &options);

	if (link)
		take_fd(&fd);
	return link;
}

static bool open_sampler(struct samplers *samplers, const struct event *event, int cpu,
			 struct error *err)
{
	const struct collect_config *config = samplers->config;
	struct perf_event_attr attr = {.type = event->perf_type, .config = event->perf_config};

	if (event_is_clock(event)) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		/* As a period, it still opens on a late CPU after the kernel has cut its limit. */
		attr.sample_period = NS_PER_SECOND / config->frequency;
	} else if (by_frequency(config, event)) {
		attr.freq = 1;
		attr.sample_freq = config->frequency;
	} else {
		attr.sample_period = config->period;
	}
	if (!VEC_RESERVE(&samplers->open, samplers->open.count + 1))
		return error_no_memory(err);

	struct bpf_link *link = link_perf_event(program_of(samplers, event), &attr, cpu,
						config_event_index(config, event));

	if (!link)
		return error_errno(err, "cannot sample %s on CPU %d", event->name, cpu);
	samplers->open.items[samplers->open.count++] = (struct sampler){cpu, link};
	return true;
}

static void close_on_cpu(struct samplers *samplers, int cpu)
{
	size_t kept = 0;

	VEC_FOR_EACH(sampler, &samplers->open) {
		if (sampler->cpu == cpu)
			bpf_link__destroy(sampler->link);
		else
			samplers->open.items[kept++] = *sampler;
	}
	samplers->open.count = kept;
}

bool samplers_add_cpu(struct samplers *samplers, int cpu, struct error *err)
{
	const id_list *wanted = &samplers->config->targets.cpus;

	close_on_cpu(samplers, cpu);
	if (wanted->count && !id_list_has(wanted, cpu))
		return true;
	VEC_FOR_EACH(event, &samplers->config->events)
		if (event_is_sampled(event) && !open_sampler(samplers, event, cpu, err))
			return false;
	return true;
}

void samplers_close(struct samplers *samplers)
{
	VEC_FOR_EACH(sampler, &samplers->open)
		bpf_link__destroy(sampler->link);
	VEC_FREE(&samplers->open);
}
