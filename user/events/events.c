#include "events/events.h"

#include "collect/bpf_loading.h"
#include "collect/questions.h"
#include "events/event_fields.h"
#include "events/globs.h"
#include "events/suggestions.h"
#include "util/basics.h"

/* In the order of `list`. The first to claim a spec gets it, and tracepoints claim any colon. */
#define EVENT_KINDS(KIND) \
	KIND(cpu) \
	KIND(off_cpu) \
	KIND(lock_wait) \
	KIND(syscall) \
	KIND(kernel_call) \
	KIND(user_call) \
	KIND(kmem_live) \
	KIND(kprobe) \
	KIND(uprobe) \
	KIND(usdt) \
	KIND(counter) \
	KIND(tracepoint)

#define SPLIT_WORDS "pid, tid, cpu, cgroup, container"
#define EVENTS_WITH_FIELDS \
	"-e CATEGORY:NAME, syscall:NAME, call:, uprobe: or usdt: (see 'kprobe-prof list')"

#define DECLARE(name) extern const struct event_kind name##_kind;
#define ADDRESS(name) &name##_kind,
#define FOR_EACH_KIND(kind) \
	for (const struct event_kind *const *place = event_kinds, *(kind); ((kind) = *place); \
	     place++)

EVENT_KINDS(DECLARE)
const struct event_kind *const event_kinds[] = {EVENT_KINDS(ADDRESS) NULL};

static const struct event_kind *kind_of(const char *spec)
{
	FOR_EACH_KIND(kind)
		if (kind->claims ? kind->claims(spec)
				 : !strncmp(spec, kind->syntax, strcspn(kind->syntax, ":") + 1))
			return kind;
	return NULL;
}

static bool reject_word(struct event_search *search, const char *word)
{
	struct nearest nearest = {.wanted = word};

	FOR_EACH_KIND(kind) {
		const char *colon = strchr(kind->syntax, ':');

		if (kind->suggest)
			kind->suggest(&nearest);
		else if (!colon)
			nearest_offer(&nearest, kind->syntax, kind->syntax);
		if (colon && starts_with(kind->syntax, word) &&
		    kind->syntax + strlen(word) == colon)
			nearest_offer(&nearest, word, kind->syntax);
	}

	const char *best = nearest.best;

	if (!*best && search_load_tracepoints(search))
		best = tracepoints_nearest(search->tracepoints, word);
	if (best && *best)
		return error_usage(search->err,
				   "no event '%s'; did you mean '%s'? (see 'kprobe-prof list')",
				   word, best);
	return error_usage(search->err,
			   "no event '%s'; a tracepoint is written CATEGORY:NAME, and a function "
			   "kprobe:NAME (see 'kprobe-prof list')",
			   word);
}

static bool add_spec(struct event_search *search, const char *spec)
{
	const struct event_kind *kind = kind_of(spec);

	if (!kind)
		return reject_word(search, spec);
	if (search_has(search, spec))
		return true;
	if (kind->find)
		return kind->find(search, spec);
	return (!kind->is_available || kind->is_available(search->err)) &&
	       search_add(search, kind, spec, 0);
}

/* perf's users write several with commas. */
static bool add_specs(struct event_search *search, const char *specs)
{
	AUTO_FREE char *copy = strdup(specs);
	char *rest = copy;

	if (!copy)
		return error_no_memory(search->err);
	while (rest)
		if (!add_spec(search, strsep(&rest, ",")))
			return false;
	return true;
}

static bool check_fields_are_used(const struct event_search *search)
{
	const struct event_request *request = search->request;

	if (!request_reads_fields(request))
		return true;
	VEC_FOR_EACH(event, search->events)
		if (event->traits & EVENT_HAS_FIELDS)
			return true;

	const char *scope = request->during ? " (those of --during are only for --where)" : "";

	if (request->split_fields.count)
		return error_usage(search->err,
				   "--split: '%s' is none of " SPLIT_WORDS
				   ", and these events have no fields%s; add " EVENTS_WITH_FIELDS,
				   request->split_fields.items[0], scope);
	return error_usage(
		search->err,
		"%s reads an event's fields, and these have none%s; add " EVENTS_WITH_FIELDS,
		request->where ? "--where" : "--weight", scope);
}

static bool add_call_specs(struct event_search *search, const char *specs)
{
	AUTO_FREE char *copy = strdup(specs);

	if (!copy)
		return error_no_memory(search->err);
	for (char *rest = copy, *spec; (spec = strsep(&rest, ","));) {
		const struct event_kind *kind = kind_of(spec);

		if (!kind || !(kind->traits & EVENT_CALLS))
			return error_usage(search->err,
					   "--during: '%s' is not a call; write syscall:NAME, "
					   "call:FUNCTION or call:/PATH:FUNCTION",
					   spec);
		if (!add_spec(search, spec))
			return false;
	}
	return true;
}

/* A search of their own, since the same call may also be an event. They go last in the list. */
static bool add_choosers(const struct event_request *request, const struct warnings *warnings,
			 event_list *events, struct error *err)
{
	struct event_request of_calls = *request;
	event_list calls = {0};
	struct event_search search = {&of_calls, warnings, &calls, .err = err};

	of_calls.weight = NULL;
	of_calls.split_fields = (string_list){0};

	bool found = add_call_specs(&search, request->during) &&
		     (VEC_RESERVE(events, events->count + calls.count) || error_no_memory(err));

	tracepoints_free(search.tracepoints);
	if (!found) {
		events_clear(&calls);
		return false;
	}
	VEC_FOR_EACH(call, &calls) {
		call->index = events->count;
		call->traits = EVENT_CALLS | EVENT_CHOOSES;
		events->items[events->count++] = *call;
	}
	VEC_FREE(&calls);
	return true;
}

bool events_find(const struct event_request *request, const struct warnings *warnings,
		 event_list *events, struct error *err)
{
	struct event_request of_events = *request;
	struct event_search search = {&of_events, warnings, events, .err = err};

	if (request->during)
		of_events.where = NULL;

	bool found = request->specs.count || add_spec(&search, "cpu");

	VEC_FOR_EACH(specs, &request->specs)
		found = found && add_specs(&search, *specs);
	tracepoints_free(search.tracepoints);
	if (found && check_fields_are_used(&search) &&
	    (!request->during || add_choosers(request, warnings, events, err)))
		return true;
	events_clear(events);
	return false;
}

void events_clear(event_list *events)
{
	VEC_FOR_EACH(event, events) {
		free(event->name);
		event_fields_free(event->fields);
		(event->kind->free_details ? event->kind->free_details : free)(event->details);
	}
	VEC_FREE(events);
}

/* A kernel that preempts can skip either program, so both run. Noting a fork twice is safe. */
bool events_locate_forks(struct target_config *targets, struct error *err)
{
	uint32_t unused;

	if (!follows_forks(targets) || (kernel_has_btf() && !kernel_preempts_tracepoints()))
		return true;
	if (kernel_preempts_tracepoints())
		(void)event_format_locate("sched:sched_process_exec", "pid",
					  &targets->exec_tracepoint_id, &unused, err);
	return event_format_locate("task:task_newtask", "pid", &targets->fork_tracepoint_id,
				   &targets->child_pid_offset, err) ||
	       kernel_has_btf();
}

void events_describe_syntax(char *text, size_t size)
{
	snprintf(text, size, "%s (default)", event_kinds[0]->syntax);
	for (const struct event_kind *const *kind = event_kinds + 1; *kind; kind++)
		snprintf(text + strlen(text), size - strlen(text),
			 kind[1] ? ", %s" : ", or %s; repeatable, with globs", (*kind)->syntax);
}

static bool list_every_kind(struct event_listing *listing, struct error *err)
{
	FOR_EACH_KIND(kind) {
		const char *name = kind->listed_as ? kind->listed_as : kind->syntax;

		if (kind->list)
			kind->list(listing);
		if (kind->help && listing_wants(listing, name) &&
		    (!kind->is_available || kind->is_available(IGNORE_ERROR))) {
			listing_start_line(listing, name);
			fprintf(listing->out, "%s\n", kind->help);
		}
	}
	if (listing->count)
		return true;

	const char *nearest = tracepoints_nearest(listing->tracepoints, listing->asked);

	return nearest ? error_set(err, "no event matches '%s'; did you mean '%s'?", listing->asked,
				   nearest)
		       : error_set(err, "no event matches '%s'", listing->asked);
}

bool events_list(const char *asked, FILE *out, const struct warnings *warnings, struct error *err)
{
	const struct event_kind *kind = kind_of(asked);

	if (kind && kind->list_claimed)
		return kind->list_claimed(&(struct event_listing){asked, .out = out}, err);
	if (starts_with(asked, TRACEPOINT_PREFIX))
		asked += strlen(TRACEPOINT_PREFIX);

	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);
	const char *anything = is_glob(asked) ? "" : "*";
	AUTO_FREE char *glob = NULL;

	if (!all)
		return false;
	if (asprintf(&glob, "%s%s%s", anything, asked, anything) < 0)
		return error_no_memory(err);
	if (all->tracefs < 0)
		warnings_add(warnings,
			     "tracepoints are listed without categories, fields and system calls, "
			     "since %s",
			     all->no_tracefs.message);
	return list_every_kind(&(struct event_listing){asked, glob, all, out}, err);
}
