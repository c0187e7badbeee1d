#include "cli/collect_options.h"

#include "collect/bpf_loading.h"
#include "collect/cpus.h"
#include "profile/labels.h"
#include "util/basics.h"
#include "util/scope.h"

#define DEFAULT_FREQUENCY 99
#define DEFAULT_USER_STACK (16 * KIB)
#define LARGEST_USER_STACK (256 * KIB)
#define LARGEST_MAP (256 * MIB)
#define FIELD_PREFIX "field:"
#define EVERY_SLEEP_STATE UINT32_MAX

#define FIELD(name) offsetof(struct collect_options, name)

static bool parse_id(void *field, const char *value, struct error *err)
{
	uint64_t id;

	if (!option_positive(&id, value, err) || id > INT_MAX)
		return error_usage(err, "'%s' is not a process or thread ID", value);
	return id_list_has(field, (int)id) || VEC_PUSH((id_list *)field, (int)id) ||
	       error_no_memory(err);
}

static bool parse_ids(void *field, const char *value, struct error *err)
{
	return option_list(field, value, parse_id, err);
}

static bool parse_cpus(void *field, const char *value, struct error *err)
{
	return cpus_parse(value, field, err);
}

static bool parse_name(void *field, const char *value, struct error *err)
{
	AUTO_FREE char *copy = strdup(value);

	if (!copy)
		return error_no_memory(err);
	return option_repeated(field, copy, err) && TAKE(copy);
}

static bool parse_names(void *field, const char *value, struct error *err)
{
	return option_list(field, value, parse_name, err);
}

static void free_names(string_list *names)
{
	VEC_FOR_EACH(name, names)
		free((char *)*name);
	VEC_FREE(names);
}

/* `choices` are in the order of the bits. */
static bool set_bit_of(void *field, const char *value, const char *const *choices,
		       struct error *err)
{
	int bit = option_choice(value, choices, err);

	if (bit >= 0)
		*(uint32_t *)field |= 1U << bit;
	return bit >= 0;
}

/* A word that is no label names a field, which only the events can check. */
static bool parse_split(void *field, const char *value, struct error *err)
{
	struct collect_options *options = field;

	for (enum label label = LABEL_COMM + 1; label < LABEL_KINDS; label++) {
		if (equals(value, label_kinds[label].name)) {
			options->config.split |= 1U << label;
			return true;
		}
	}
	if (starts_with(value, FIELD_PREFIX))
		value += strlen(FIELD_PREFIX);
	VEC_FOR_EACH(known, &options->request.split_fields)
		if (equals(*known, value))
			return true;
	return parse_name(&options->request.split_fields, value, err);
}

static bool parse_splits(void *field, const char *value, struct error *err)
{
	return option_list(field, value, parse_split, err);
}

static bool parse_state(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {"sleeping", "uninterruptible", "runnable",
					    "idle",	"stopped",	   NULL};
	static const char letters[] = SLEEP_STATE_LETTERS;
	const char *letter = strlen(value) == 1 ? strchr(letters, *value) : NULL;

	return set_bit_of(field, letter ? names[letter - letters] : value, names, err);
}

static bool parse_states(void *field, const char *value, struct error *err)
{
	return option_list(field, value, parse_state, err);
}

static bool parse_where(void *field, const char *value, struct error *err)
{
	if (*(const char **)field)
		return error_usage(err, "given twice; join the conditions with &&");
	return option_text(field, value, err);
}

static bool parse_during(void *field, const char *value, struct error *err)
{
	if (*(const char **)field)
		return error_usage(err, "given twice; separate the calls with commas");
	return option_text(field, value, err);
}

static bool parse_kernel_unwinder(void *field, const char *value, struct error *err)
{
	int mode = option_choice(value,
				 (const char *[]){"auto", "cached", "kernel", "verify", NULL}, err);

	*(enum kernel_unwinder_mode *)field = MAX(mode, 0);
	return mode >= 0;
}

static bool parse_user_unwinder(void *field, const char *value, struct error *err)
{
	int choice = option_choice(value, (const char *[]){"fp", "dwarf", NULL}, err);

	*(bool *)field = choice > 0;
	return choice >= 0;
}

static char event_help[512];

__attribute__((constructor)) static void write_event_help(void)
{
	events_describe_syntax(event_help, sizeof(event_help));
}

const struct option_spec event_option_specs[] = {
	{"duration", 'd', "TIME", option_duration, FIELD(duration_ns),
	 "stop after this long: 10, 2.5, 500ms, 2m"},
	{"event", 'e', "SPEC", option_repeated, FIELD(request.specs), event_help},
	{"frequency", 'F', "HZ", option_positive, FIELD(config.frequency),
	 "samples a second on each CPU (default 99)"},
	{"period", 'c', "N", option_positive, FIELD(config.period),
	 "sample one in N of perf's events instead"},
	{"where", 0, "EXPR", parse_where, FIELD(request.where),
	 "keep the hits whose fields match: 'ret == -ENOENT'"},
	{"weight", 0, "FIELD", option_text, FIELD(request.weight),
	 "add up a field instead of counting"},
	{"min-block", 0, "TIME", option_duration, FIELD(config.min_sleep_ns),
	 "off-cpu: leave out shorter waits"},
	{"state", 0, "LIST", parse_states, FIELD(config.sleep_states),
	 "off-cpu: keep only the time spent sleeping (S), uninterruptible (D), runnable (R), idle "
	 "(I) or stopped (T)"},
	{"wakers", 0, NULL, option_flag, FIELD(config.wakers),
	 "off-cpu: follow each wait with the stack that ended it"},
	{"slower", 0, "TIME", option_duration, FIELD(config.slower_ns),
	 "keep only the calls and lock waits that took longer"},
	{"during", 0, "CALL", parse_during, FIELD(request.during),
	 "keep only what threads do inside this syscall: or call:; --slower and --where then "
	 "choose among those calls"},
	{"timeline", 0, NULL, option_flag, FIELD(config.timeline),
	 "record when each stack occurred, in cells of 20 ms"},
	{"idle", 0, NULL, option_flag, FIELD(config.idle), "cpu: include idle time"},
	{0},
};

const struct option_spec target_option_specs[] = {
	{"pid", 'p', "LIST", parse_ids, FIELD(config.targets.pids), "only these processes"},
	{"children", 0, NULL, option_flag, FIELD(config.targets.children),
	 "with --pid: also their descendants, present and future"},
	{"tid", 't', "LIST", parse_ids, FIELD(config.targets.tids), "only these threads"},
	{"cpu", 'C', "LIST", parse_cpus, FIELD(config.targets.cpus), "only on these CPUs: 0-3,8"},
	{"comm", 0, "LIST", parse_names, FIELD(config.targets.comms),
	 "only threads with these names"},
	{"cgroup", 0, "LIST", parse_names, FIELD(config.targets.cgroups),
	 "only these cgroups (v2) and their descendants"},
	{"split", 0, "LIST", parse_splits, 0,
	 "keep stacks apart by pid, tid, cpu, cgroup, container, or the value of a field, such as "
	 "ret"},
	{0},
};

const struct option_spec stack_option_specs[] = {
	{"kernel-only", 'K', NULL, option_flag, FIELD(kernel_only), "take only kernel frames"},
	{"user-only", 'U', NULL, option_flag, FIELD(user_only), "take only user frames"},
	{"kernel-unwinder", 0, "auto|cached|kernel|verify", parse_kernel_unwinder,
	 FIELD(config.kernel_unwinder),
	 "default auto; verify runs both unwinders, and counts disagreements"},
	{"user-unwinder", 0, "fp|dwarf", parse_user_unwinder, FIELD(dwarf),
	 "default fp; dwarf is for code without frame pointers"},
	{"user-stack-size", 0, "SIZE", option_size, FIELD(config.user_stack_bytes),
	 "dwarf: how much of the stack to copy (default 16k)"},
	{"map-size", 0, "SIZE", option_size, FIELD(config.map_bytes),
	 "kernel memory for stacks: two maps of this size for each CPU"},
	{"verbose", 'v', NULL, option_flag, FIELD(verbose),
	 "show what libbpf and the verifier say"},
	{0},
};

static void warn_of_mixed_units(const struct collect_config *config)
{
	if ((config->weight_field && any_event_lacks(config, EVENT_HAS_FIELDS)) ||
	    (any_event_has(config, EVENT_LEVEL) && any_event_lacks(config, EVENT_LEVEL)) ||
	    (any_event_has(config, EVENT_TIMED) &&
	     any_event_lacks(config, EVENT_TIMED | EVENT_CLOCK)))
		warnings_add(config->warnings,
			     "these events count in different units, so their widths do not "
			     "compare; save a .pb.gz, and view each with 'report -e'");
}

static bool finish_rates(struct collect_config *config, struct error *err)
{
	if (config->period && !any_event_has(config, EVENT_TAKES_PERIOD))
		return error_usage(err,
				   "--period is for perf's events, such as -e page-faults; the "
				   "CPU clock takes --frequency, and probes take every hit");
	if (config->frequency && !any_event_has(config, EVENT_SAMPLED))
		warnings_add(config->warnings, "--frequency has no effect: every hit is counted");
	/* Software events are rare enough to take every one. */
	if (!config->period && !config->frequency && !any_event_has(config, EVENT_FREQUENT))
		config->period = 1;
	if (!config->frequency)
		config->frequency = DEFAULT_FREQUENCY;
	return true;
}

static bool finish_stacks(struct collect_options *options, struct error *err)
{
	struct collect_config *config = &options->config;

	if (options->kernel_only && options->user_only)
		return error_usage(err, "-K and -U leave no frames; give neither to take both");
	if (config->user_stack_bytes && !options->dwarf)
		return error_usage(err, "--user-stack-size needs --user-unwinder dwarf");
	if (config->user_stack_bytes > LARGEST_USER_STACK)
		return error_usage(err, "--user-stack-size is over the limit of %zuk",
				   LARGEST_USER_STACK / KIB);
	if (config->map_bytes > LARGEST_MAP)
		return error_usage(err, "--map-size is over the limit of %zuM", LARGEST_MAP / MIB);
	config->kernel_stacks = !options->user_only || config->wakers;
	config->hides_kernel_stacks = options->user_only;
	config->user_stacks = !options->kernel_only;
	if (!options->dwarf)
		return true;
	if (options->kernel_only)
		return error_usage(err,
				   "-K takes no user frames; drop it or --user-unwinder dwarf");
	if (!kernel_has_btf() && any_event_lacks(config, EVENT_SAMPLED))
		warnings_add(config->warnings,
			     "on a kernel without BTF, --user-unwinder dwarf serves "
			     "only sampled events; probes use frame pointers");
	if (!config->user_stack_bytes)
		config->user_stack_bytes = DEFAULT_USER_STACK;
	return true;
}

static bool finish_sleeps(struct collect_config *config, struct error *err)
{
	if ((config->min_sleep_ns || config->sleep_states) && !any_event_has(config, EVENT_SLEEPS))
		return error_usage(err, "--min-block and --state need -e off-cpu");
	if (config->wakers && !any_event_has(config, EVENT_SLEEPS))
		return error_usage(err, "--wakers needs -e off-cpu");
	if (events_slower_ns(config) && !any_event_has(config, EVENT_TAKES_SLOWER))
		return error_usage(err,
				   "--slower needs -e lock-wait, syscall:GLOB or call:GLOB, or "
				   "--during; off-cpu takes --min-block");
	if (!config->sleep_states)
		config->sleep_states = EVERY_SLEEP_STATE;
	return true;
}

static bool finish_targets(struct collect_config *config, struct error *err)
{
	struct target_config *targets = &config->targets;
	int possible = libbpf_num_possible_cpus();

	VEC_FOR_EACH(cpu, &targets->cpus)
		if (possible > 0 && *cpu >= possible)
			return error_usage(err, "no CPU %d; this machine's are 0 to %d", *cpu,
					   possible - 1);
	if (targets->children && !targets->pids.count && !targets->command)
		return error_usage(err, "--children needs --pid; a command's are always followed");
	if (targets->children && targets->pids.count && !kernel_has_btf())
		return error_set(err, "--children needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF); "
				      "use --cgroup, or list the processes in --pid");
	targets->children = targets->children && targets->pids.count;
	if (config->split & SPLIT_TID)
		config->split |= SPLIT_PID;
	return events_locate_forks(targets, err);
}

static bool finish(struct collect_options *options, struct error *err)
{
	struct collect_config *config = &options->config;

	config->weight_field = options->request.weight;
	config->split_fields = options->request.split_fields;
	config->where = options->request.where;
	config->during = options->request.during;
	options->request.targets = &config->targets;
	options->request.warnings = config->warnings;
	if (!events_find(&options->request, config->warnings, &config->events, err) ||
	    !finish_rates(config, err) || !finish_stacks(options, err) ||
	    !finish_sleeps(config, err) || !finish_targets(config, err))
		return false;
	warn_of_mixed_units(config);
	return true;
}

struct session *collect_options_start(struct collect_options *options, char **command,
				      const struct warnings *warnings, struct error *err)
{
	AUTO(session_free) struct session *session = session_new(command, err);

	if (!session)
		return NULL;
	options->config.warnings = warnings;
	options->config.targets.command = session_command_pid(session);
	if (options->verbose)
		bpf_loading_log_to(warnings);
	if (finish(options, err) &&
	    session_start(session, &options->config, options->duration_ns, err))
		return TAKE(session);
	return NULL;
}

void collect_options_clear(struct collect_options *options)
{
	struct target_config *targets = &options->config.targets;

	events_clear(&options->config.events);
	VEC_FREE(&options->request.specs);
	free_names(&options->request.split_fields);
	VEC_FREE(&targets->pids);
	VEC_FREE(&targets->tids);
	VEC_FREE(&targets->cpus);
	free_names(&targets->comms);
	free_names(&targets->cgroups);
}
