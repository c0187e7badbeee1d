#include "collect/hotplug.h"

#include "collect/cpus.h"
#include "util/basics.h"

#define NOTABLE_DELAY_NS (100 * NS_PER_MS)

/* A look first, so as not to take a busy CPU's cache line from it for nothing. */
static uint64_t take(__u64 *place)
{
	return __atomic_load_n(place, __ATOMIC_RELAXED)
		       ? __atomic_exchange_n(place, 0, __ATOMIC_SEQ_CST)
		       : 0;
}

static uint64_t current_stay(const struct cpu_presence *presence)
{
	return __atomic_load_n(&presence->stay, __ATOMIC_SEQ_CST) + 1;
}

static bool add_cpu(struct hotplug *hotplug, int cpu, uint64_t online_ns, struct error *err)
{
	struct cpu_presence *presence = tables_presence(&hotplug->collector->tables, cpu);
	uint64_t stay = current_stay(presence);

	if (!hotplug->add_cpu(hotplug->context, cpu, online_ns, err))
		return false;
	__atomic_store_n(&presence->sampled_in, stay, __ATOMIC_SEQ_CST);
	return true;
}

/* Read again, now that we hear of hot-plug: a CPU may have come or gone while we were loading. */
bool hotplug_start(struct hotplug *hotplug, struct error *err)
{
	id_list online = {0};
	bool added = cpus_online(&online, err);

	VEC_FOR_EACH(cpu, &online)
		added = added && add_cpu(hotplug, *cpu, 0, err);
	VEC_FREE(&online);
	return added;
}

static bool is_sampled(const struct collect_config *config, int cpu)
{
	const id_list *wanted = &config->targets.cpus;

	return any_event_has(config, EVENT_SAMPLED) && (!wanted->count || id_list_has(wanted, cpu));
}

/* An event can be opened on a CPU some steps before this holds, but then it never fires. */
static bool is_online(int cpu)
{
	id_list online = {0};
	struct error ignored;
	bool is_listed = !cpus_online(&online, &ignored) || id_list_has(&online, cpu);

	VEC_FREE(&online);
	return is_listed;
}

/* Gives the time for which it was online before now. */
static uint64_t add_if_back(struct hotplug *hotplug, int cpu, struct cpu_presence *presence)
{
	const struct collect_config *config = hotplug->collector->config;
	uint64_t came_up_ns = take(&presence->came_up_ns), now = clock_ns(CLOCK_MONOTONIC);
	struct error err;

	/* If it is not far enough up, its next step tells us again. */
	if (!came_up_ns || presence->sampled_in == current_stay(presence) || !is_online(cpu))
		return 0;
	if (!add_cpu(hotplug, cpu, came_up_ns, &err)) {
		if (err.errno_value == ENODEV)
			return 0;
		warnings_add(config->warnings, "%s; its samples are missing", err.message);
		attachments_doubt_always(&hotplug->collector->attachments, ACCOUNT_hidden_cpus);
	}
	return now - came_up_ns;
}

void hotplug_follow(struct hotplug *hotplug)
{
	const struct collect_config *config = hotplug->collector->config;
	struct tables *tables = &hotplug->collector->tables;

	for (int cpu = 0; (size_t)cpu < tables->cpu_count; cpu++) {
		struct cpu_presence *presence = tables_presence(tables, cpu);
		uint64_t unsampled_ns =
			add_if_back(hotplug, cpu, presence) + take(&presence->unsampled_ns);

		if (!unsampled_ns || !is_sampled(config, cpu))
			continue;
		hotplug->unsampled_ns += unsampled_ns;
		if (unsampled_ns > NOTABLE_DELAY_NS)
			warnings_add(config->warnings,
				     "CPU %d was online for %.1f s before it could be sampled", cpu,
				     (double)unsampled_ns / (double)NS_PER_SECOND);
	}
}

uint64_t hotplug_take_ticks(struct hotplug *hotplug)
{
	const struct collect_config *config = hotplug->collector->config;
	uint64_t unsampled_ns = hotplug->unsampled_ns, ticks = 0;

	hotplug->unsampled_ns = 0;
	VEC_FOR_EACH(event, &config->events) {
		if (event->traits & EVENT_CLOCK)
			ticks += unsampled_ns / (NS_PER_SECOND / config->frequency);
		else if (event->traits & EVENT_SAMPLED && unsampled_ns)
			attachments_doubt(&hotplug->collector->attachments, ACCOUNT_hidden_cpus);
	}
	return ticks;
}
