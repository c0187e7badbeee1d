#include "events/events.h"

#include "collect/diagnosis/diagnosis.h"
#include "events/counters.h"
#include "events/kprobe_targets.h"
#include "events/kprobes.h"
#include "events/suggestions.h"
#include "events/tracepoints.h"
#include "events/where.h"
#include "util/basics.h"

#include <bpf/bpf.h>

#define NAMES_IN_WARNINGS 3
/* The kernel waits for an RCU grace period, under a lock, as it lets go of each. */
#define SLOW_TRACEPOINTS 100

struct finder {
	const struct event_request *request;
	const struct warnings *warnings;
	event_list *events;
	struct tracepoints *tracepoints; /* loaded when first needed */
	struct error *err;
};

static bool is_listed(const event_list *events, const char *name)
{
	VEC_FOR_EACH(event, events)
		if (equals(event->name, name))
			return true;
	return false;
}

static struct event *append(struct finder *finder, enum event_kind kind, const char *name)
{
	event_list *events = finder->events;
	AUTO_FREE char *copy = strdup(name);

	if (!copy || !VEC_RESERVE(events, events->count + 1)) {
		error_no_memory(finder->err);
		return NULL;
	}
	events->items[events->count] = (struct event){.kind = kind, .name = TAKE(copy)};
	return &events->items[events->count++];
}

static bool add_plain(struct finder *finder, enum event_kind kind, const char *name)
{
	return is_listed(finder->events, name) || append(finder, kind, name);
}

static bool add_counter(struct finder *finder, const struct counter *counter)
{
	if (is_listed(finder->events, counter->name))
		return true;

	struct event *event = append(finder, EVENT_COUNTER, counter->name);

	if (!event)
		return false;
	event->perf_type = counter->type;
	event->perf_config = counter->config;
	return counter_try(counter, finder->err);
}

static bool add_kprobe(struct finder *finder, const char *spec)
{
	if (is_listed(finder->events, spec))
		return true;

	struct event *event = append(finder, EVENT_KPROBE, spec);

	if (!event || !kprobes_are_available(finder->err) || !diagnosis_can_profile(finder->err))
		return false;
	event->kprobes =
		kprobe_targets_find(spec + strlen(KPROBE_PREFIX), finder->warnings, finder->err);
	return event->kprobes;
}

static bool compile_fields(struct finder *finder, const char *name, struct field_program *program)
{
	AUTO(event_format_free)
	struct event_format *format = event_format_read(finder->tracepoints, name, finder->err);

	return format && where_compile(format, finder->request->where, finder->request->weight,
				       program, finder->err);
}

static bool add_tracepoint(struct finder *finder, const char *name)
{
	bool reads_fields = finder->request->where || finder->request->weight;
	struct field_program fields = {0};

	if (is_listed(finder->events, name))
		return true;
	if (reads_fields && !compile_fields(finder, name, &fields))
		return false;

	struct event *event = append(finder, EVENT_TRACEPOINT, name);

	if (!event)
		return false;
	event->raw_name = tracepoint_is_syscall(name) ? NULL : tracepoint_bare_name(event->name);
	event->reads_fields = reads_fields;
	event->fields = fields;
	return finder->tracepoints->tracefs < 0 ||
	       tracepoints_read_id(finder->tracepoints, name, &event->tracepoint_id, finder->err);
}

/* Of a glob's matches, those without the fields are left out, as long as some have them. */
static bool add_matches(struct finder *finder, const char *pattern, const string_list *matches)
{
	struct name_list left_out = {.limit = NAMES_IN_WARNINGS};
	struct error first_left_out;

	VEC_FOR_EACH(name, matches) {
		if (add_tracepoint(finder, *name))
			continue;
		if (finder->err->kind != ERROR_USAGE || finder->err->errno_value != ENOENT)
			return matches->count > 1 && error_prefix(finder->err, "%s", *name);
		if (!left_out.count)
			first_left_out = *finder->err;
		name_list_add(&left_out, *name);
	}
	if (left_out.count && left_out.count == matches->count) {
		*finder->err = first_left_out;
		return false;
	}
	if (matches->count - left_out.count > SLOW_TRACEPOINTS)
		warnings_add(finder->warnings,
			     "'%s' is %zu tracepoints; once the profile is written, the kernel "
			     "will take a while to remove them",
			     pattern, matches->count - left_out.count);
	if (left_out.count)
		warnings_add(
			finder->warnings,
			"left out %zu of the %zu matches of '%s', which lack a field of --where "
			"or --weight: %s",
			left_out.count, matches->count, pattern, name_list_finish(&left_out));
	return true;
}

static bool load_tracepoints(struct finder *finder)
{
	if (!finder->tracepoints)
		finder->tracepoints = tracepoints_load(finder->err);
	return finder->tracepoints;
}

static bool add_tracepoints(struct finder *finder, const char *pattern)
{
	string_list matches = {0};
	bool added = load_tracepoints(finder) &&
		     tracepoints_match(finder->tracepoints, pattern, &matches, finder->err) &&
		     add_matches(finder, pattern, &matches);

	VEC_FREE(&matches);
	return added;
}

static bool reject_word(struct finder *finder, const char *word)
{
	struct nearest nearest = {.wanted = word};
	struct counter counter;

	nearest_offer(&nearest, "cpu", "cpu");
	nearest_offer(&nearest, "off-cpu", "off-cpu");
	for (size_t i = 0; counter_at(i, &counter); i++)
		nearest_offer(&nearest, counter.name, counter.name);

	const char *best = nearest.best;

	if (!*best && load_tracepoints(finder))
		best = tracepoints_nearest(finder->tracepoints, word);
	if (best && *best)
		return error_usage(finder->err,
				   "no event '%s'; did you mean '%s'? (see 'kprobe-prof list')",
				   word, best);
	return error_usage(finder->err,
			   "no event '%s'; a tracepoint is written CATEGORY:NAME, and a function "
			   "kprobe:NAME (see 'kprobe-prof list')",
			   word);
}

/* As in perf's "cycles:u". */
static bool has_modifier(const char *spec)
{
	struct counter counter;
	char name[sizeof(counter.name)];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(spec, ":"), spec);
	return counter_find(name, &counter) && spec[strlen(name)] == ':';
}

static bool add_spec(struct finder *finder, const char *spec)
{
	const char *colon = strchr(spec, ':');
	struct counter counter;

	if (equals(spec, "cpu"))
		return add_plain(finder, EVENT_CPU, spec);
	if (equals(spec, "off-cpu"))
		return add_plain(finder, EVENT_OFF_CPU, spec);
	if (counter_find(spec, &counter))
		return add_counter(finder, &counter);
	if (starts_with(spec, KPROBE_PREFIX))
		return add_kprobe(finder, spec);
	if (starts_with(spec, "kretprobe:") || starts_with(spec, "uprobe:"))
		return error_usage(
			finder->err,
			"no event '%s'; only the entry of a kernel function can be probed, "
			"as kprobe:FUNCTION",
			spec);
	if (has_modifier(spec))
		return error_usage(finder->err,
				   "no event '%s'; leave out '%s', and choose frames with -K or -U",
				   spec, colon);
	if (starts_with(spec, TRACEPOINT_PREFIX) && strchr(colon + 1, ':'))
		return add_tracepoints(finder, colon + 1);
	return colon ? add_tracepoints(finder, spec) : reject_word(finder, spec);
}

/* perf's users write several with commas. */
static bool add_specs(struct finder *finder, const char *specs)
{
	AUTO_FREE char *copy = strdup(specs);
	char *rest = copy;

	if (!copy)
		return error_no_memory(finder->err);
	while (rest)
		if (!add_spec(finder, strsep(&rest, ",")))
			return false;
	return true;
}

static bool check_fields_are_used(const struct finder *finder)
{
	if (!finder->request->where && !finder->request->weight)
		return true;
	VEC_FOR_EACH(event, finder->events)
		if (event->reads_fields)
			return true;
	return error_usage(finder->err,
			   "%s reads a tracepoint's fields; add -e CATEGORY:NAME (see 'kprobe-prof "
			   "list')",
			   finder->request->where ? "--where" : "--weight");
}

bool events_find(const struct event_request *request, const struct warnings *warnings,
		 event_list *events, struct error *err)
{
	struct finder finder = {request, warnings, events, .err = err};
	bool found = request->specs.count || add_plain(&finder, EVENT_CPU, "cpu");

	VEC_FOR_EACH(specs, &request->specs)
		found = found && add_specs(&finder, *specs);
	tracepoints_free(finder.tracepoints);
	if (found && check_fields_are_used(&finder))
		return true;
	events_clear(events);
	return false;
}

void events_clear(event_list *events)
{
	VEC_FOR_EACH(event, events) {
		free(event->name);
		kprobe_targets_free(event->kprobes);
	}
	VEC_FREE(events);
}

bool events_find_field(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
		       uint32_t *offset, struct error *err)
{
	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);
	AUTO(event_format_free)
	struct event_format *format = all ? event_format_read(all, tracepoint, err) : NULL;
	const struct event_field *found = format ? event_format_field(format, field, err) : NULL;

	if (!found)
		return false;
	*offset = found->place.offset;
	return tracepoints_read_id(all, tracepoint, tracepoint_id, err);
}

void events_warn_of_unreadable(const event_list *events, int field_programs_fd,
			       const struct warnings *warnings)
{
	struct field_program program;

	for (uint32_t i = 0; i < events->count; i++)
		if (events->items[i].reads_fields &&
		    !bpf_map_lookup_elem(field_programs_fd, &i, &program) && program.unreadable)
			warnings_add(
				warnings,
				"--where could not read a string of %s %llu times, as its page "
				"was not in memory; those counted as unequal",
				events->items[i].name, program.unreadable);
}
