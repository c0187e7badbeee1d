/* perf's software, hardware and cache events, by perf's names. */
#include "collect/perf_open.h"
#include "events/cpu.h"
#include "events/suggestions.h"
#include "util/basics.h"
#include "util/scope.h"

#include <sched.h>

#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config

/* A cache event's config is the cache, the operation and the result, a byte each. */
#define CACHE_OPERATION_SHIFT 8
#define CACHE_RESULT_SHIFT 16
#define TRIAL_PERIOD 1000000

struct counter {
	char name[32];
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

static const struct counter plain[] = {
	{"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS)},
	{"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES)},
	{"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
	{"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS)},
	{"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
	{"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
	{"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
	/* It runs only for one task at a time. On a CPU, the same time is the CPU's clock. */
	{"task-clock", NULL, SOFTWARE(CPU_CLOCK)},
	{"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", NULL, HARDWARE(INSTRUCTIONS)},
	{"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
	{"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
	{"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
	{"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
	{"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
};

static const char *const caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",	 [PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",	 [PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

static const struct {
	const char *name;
	uint64_t operation, result;
} cache_uses[] = {
	{"loads", PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_ACCESS},
	{"load-misses", PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_MISS},
	{"stores", PERF_COUNT_HW_CACHE_OP_WRITE, PERF_COUNT_HW_CACHE_RESULT_ACCESS},
	{"store-misses", PERF_COUNT_HW_CACHE_OP_WRITE, PERF_COUNT_HW_CACHE_RESULT_MISS},
	{"prefetches", PERF_COUNT_HW_CACHE_OP_PREFETCH, PERF_COUNT_HW_CACHE_RESULT_ACCESS},
	{"prefetch-misses", PERF_COUNT_HW_CACHE_OP_PREFETCH, PERF_COUNT_HW_CACHE_RESULT_MISS},
};

/* Each in turn, from 0. False past the last. */
static bool counter_at(size_t index, struct counter *counter)
{
	if (index < ARRAY_SIZE(plain)) {
		*counter = plain[index];
		return true;
	}

	size_t cache = (index - ARRAY_SIZE(plain)) / ARRAY_SIZE(cache_uses);
	size_t use = (index - ARRAY_SIZE(plain)) % ARRAY_SIZE(cache_uses);

	if (cache >= ARRAY_SIZE(caches))
		return false;
	*counter = (struct counter){.type = PERF_TYPE_HW_CACHE,
				    .config = cache |
					      cache_uses[use].operation << CACHE_OPERATION_SHIFT |
					      cache_uses[use].result << CACHE_RESULT_SHIFT};
	snprintf(counter->name, sizeof(counter->name), "%s-%s", caches[cache],
		 cache_uses[use].name);
	return true;
}

static bool counter_find(const char *name, struct counter *counter)
{
	for (size_t i = 0; counter_at(i, counter); i++)
		if (!strcasecmp(name, counter->name) ||
		    (counter->alias && !strcasecmp(name, counter->alias)))
			return true;
	return false;
}

static bool opens(uint32_t type, uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = {
		.type = type, .config = config, .sample_period = period, .disabled = 1};
	AUTO_CLOSE int fd = perf_open_on_cpu(&attr, sched_getcpu());

	return fd >= 0;
}

static bool counter_try(const struct counter *counter, struct error *err)
{
	if (opens(counter->type, counter->config, TRIAL_PERIOD))
		return true;
	if (counter->type == PERF_TYPE_SOFTWARE ||
	    (errno != ENOENT && errno != ENODEV && errno != EOPNOTSUPP && errno != EINVAL)) {
		error_errno(err, "cannot open the event '%s'", counter->name);
		return diagnosis_explain(err);
	}
	if (opens(counter->type, counter->config, 0))
		return error_set(err,
				 "this machine's PMU can count '%s' but not sample it; use -e cpu",
				 counter->name);
	if (opens(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0))
		return error_set(err, "this machine's PMU has no '%s' (see 'kprobe-prof list')",
				 counter->name);
	return error_set(err,
			 "'%s' is a hardware event, and this machine has no PMU (few virtual "
			 "machines do); use -e cpu",
			 counter->name);
}

/* Also with a modifier, as in perf's "cycles:u", so that find() can say what to write. */
static bool claims(const char *spec)
{
	struct counter counter;
	char name[sizeof(counter.name)];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(spec, ":"), spec);
	return counter_find(name, &counter);
}

extern const struct event_kind counter_kind;

static bool find(struct event_search *search, const char *spec)
{
	struct counter counter;

	if (!counter_find(spec, &counter))
		return error_usage(search->err,
				   "no event '%s'; leave out '%s', and choose frames with -K or -U",
				   spec, strchrnul(spec, ':'));
	if (search_has(search, counter.name))
		return true;

	/* perf's cpu-clock and task-clock are the same timer as `cpu`. */
	bool is_software = counter.type == PERF_TYPE_SOFTWARE;
	bool is_clock = is_software && counter.config == PERF_COUNT_SW_CPU_CLOCK;
	struct event *event = search_add(search, is_clock ? &cpu_kind : &counter_kind, counter.name,
					 sizeof(counter));

	if (!event)
		return false;
	event->traits |= is_software ? 0 : EVENT_FREQUENT;
	*(struct counter *)event->details = counter;
	return counter_try(&counter, search->err);
}

static void suggest(struct nearest *nearest)
{
	struct counter counter;

	for (size_t i = 0; counter_at(i, &counter); i++)
		nearest_offer(nearest, counter.name, counter.name);
}

/* Without privileges nothing can be tried; every kernel has the software events. */
static void list(struct event_listing *listing)
{
	struct counter counter;

	for (size_t i = 0; counter_at(i, &counter); i++) {
		bool is_software = counter.type == PERF_TYPE_SOFTWARE;

		if (!listing_wants(listing, counter.name) &&
		    !(counter.alias && listing_wants(listing, counter.alias)))
			continue;
		if (!is_software && !counter_try(&counter, IGNORE_ERROR))
			continue;
		listing_start_line(listing, counter.name);
		fprintf(listing->out, "%s event%s%s\n", is_software ? "software" : "hardware",
			counter.alias ? ", also " : "", counter.alias ? counter.alias : "");
	}
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	attachments->bpf->rodata->counters_by_frequency = !attachments->config->period;
	/* The kernel keeps changing the period, so a gap in the count shows nothing. */
	if (!attachments->config->period)
		attachments_doubt_always(attachments, ACCOUNT_hidden_drops);
	return sampler_prepare(attachments, event, attachments->bpf->progs.on_counter, err);
}

static bool attach_cpu(struct attachments *attachments, const struct event *event, int cpu,
		       struct error *err)
{
	const struct collect_config *config = attachments->config;
	const struct counter *counter = event->details;
	struct perf_event_attr attr = {
		.type = counter->type, .config = counter->config, .freq = !config->period};

	if (attr.freq)
		attr.sample_freq = config->frequency;
	else
		attr.sample_period = config->period;
	return sampler_attach(attachments, event, attachments->bpf->progs.on_counter, attr, cpu,
			      err);
}

const struct event_kind counter_kind = {
	.syntax = "one of perf's events",
	.unit = "count",
	.traits = EVENT_SAMPLED | EVENT_TAKES_PERIOD,
	.checks =
		(const struct feature_check[]){
			{"hardware events (-e cycles)", NULL, "-K -e cycles", true}, {0}},
	.check_place = 4,
	.claims = claims,
	.find = find,
	.suggest = suggest,
	.list = list,
	.prepare = prepare,
	.attach_cpu = attach_cpu,
};
