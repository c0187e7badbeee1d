/* -e CATEGORY:NAME. Each tracepoint that a glob matches is an event. */
#include "collect/questions.h"
#include "events/event_fields.h"
#include "events/number_names.h"
#include "events/syscall_dispatch.h"
#include "events/tracefs.h"
#include "util/basics.h"
#include "util/text.h"

/* Detaching each one waits for an RCU grace period, under a lock. */
#define SLOW_TRACEPOINTS 100

struct tracepoint {
	uint32_t id; /* for perf_event_open(); 0 where there is no tracefs */
	struct bpf_program *program; /* chosen by prepare() */
	/* These serve the whole run, and only its first tracepoint's are used. */
	struct syscall_dispatch syscalls;
	bool has_warned_of_preemption;
};

extern const struct event_kind tracepoint_kind;

static bool add_tracepoint(struct event_search *search, const char *name)
{
	AUTO(event_fields_free) struct event_fields *fields = NULL;

	if (search_has(search, name))
		return true;
	if (request_reads_fields(search->request) &&
	    !(fields = event_fields_compile(
		      search->request, event_format_read(search->tracepoints, name, search->err),
		      search->err)))
		return false;

	struct event *event = search_add(search, &tracepoint_kind, name, sizeof(struct tracepoint));

	if (!event)
		return false;

	struct tracepoint *tracepoint = event->details;

	event->fields = TAKE(fields);
	return search->tracepoints->tracefs < 0 ||
	       tracepoints_read_id(search->tracepoints, name, &tracepoint->id, search->err);
}

static bool add_matches(struct event_search *search, const char *pattern,
			const string_list *matches)
{
	struct glob_omissions omissions = {0};
	size_t slow = 0;

	VEC_FOR_EACH(name, matches) {
		bool is_added = add_tracepoint(search, *name);

		if (!omissions_note(&omissions, search, *name, is_added))
			return matches->count > 1 && error_prefix(search->err, "%s", *name);
		slow += is_added &&
			(!tracepoint_is_syscall(*name) || !syscall_dispatch_is_possible());
	}
	if (slow > SLOW_TRACEPOINTS)
		warnings_add(search->warnings,
			     "'%s' is %zu tracepoints; once the profile is written, the kernel "
			     "will take a while to remove them",
			     pattern, omissions.added);
	return omissions_report(&omissions, search, pattern);
}

static bool claims(const char *spec)
{
	return strchr(spec, ':');
}

static bool find(struct event_search *search, const char *spec)
{
	const char *rest = strchr(spec, ':') + 1;
	const char *pattern =
		starts_with(spec, TRACEPOINT_PREFIX) && strchr(rest, ':') ? rest : spec;

	if (starts_with(spec, "kretprobe:") || starts_with(spec, "uretprobe:") ||
	    starts_with(spec, "fexit:"))
		return error_usage(search->err,
				   "no event '%s'; 'call:%s' gives a call's time and result, and "
				   "'%cprobe:%s' only counts it",
				   spec, rest, strchr(rest, '/') ? 'u' : 'k', rest);
	if (starts_with(spec, "syscalls:") && syscall_number(rest) >= 0)
		return error_usage(
			search->err,
			"no event '%s'; 'syscall:%s' gives a call's time and result, and "
			"'syscalls:sys_enter_%s' only counts it",
			spec, rest, rest);

	AUTO_VEC string_list matches = {0};

	return search_load_tracepoints(search) &&
	       tracepoints_match(search->tracepoints, pattern, &matches, search->err) &&
	       add_matches(search, pattern, &matches);
}

static void print_tracepoint(struct event_listing *listing, const char *name)
{
	AUTO(event_format_free)
	struct event_format *format = event_format_read(listing->tracepoints, name, IGNORE_ERROR);

	listing_start_line(listing, name);
	fputs("tracepoint", listing->out);
	if (format)
		event_format_print(listing->out, format);
	fputc('\n', listing->out);
	if (format && equals(listing->asked, name))
		event_format_print_constants(listing->out, format);
}

static void list(struct event_listing *listing)
{
	const struct tracepoints *all = listing->tracepoints;
	bool is_exact =
		intern_find(&all->store, listing->asked, strlen(listing->asked)) != INTERN_NONE;

	VEC_FOR_EACH(name, &all->names)
		if (is_exact ? equals(listing->asked, *name) : listing_wants(listing, *name))
			print_tracepoint(listing, *name);
}

static struct bpf_program *claim_raw_program(struct profile_bpf *bpf, const struct event *event)
{
	for (uint32_t slot = 0; slot < ARRAY_SIZE(bpf->rodata->raw_events); slot++) {
		char name[32];

		snprintf(name, sizeof(name), "on_raw_%02o", slot);

		struct bpf_program *program = bpf_object__find_program_by_name(bpf->obj, name);

		if (!bpf_program__autoload(program)) {
			bpf->rodata->raw_events[slot] = event->index;
			return program;
		}
	}
	return NULL;
}

static struct tracepoint *first_tracepoint(const struct collect_config *config)
{
	const struct event *event = config->events.items;

	while (event->kind != &tracepoint_kind)
		event++;
	return event->details;
}

static void warn_of_preemption(const struct collect_config *config, const struct event *event)
{
	const struct tracepoint *tracepoint = event->details;
	bool *has_warned = &first_tracepoint(config)->has_warned_of_preemption;

	if (!*has_warned)
		warnings_add(config->warnings,
			     "this kernel skips %s on a CPU where a thread was preempted in our "
			     "program, and such hits are lost as nested; %s",
			     event->name,
			     tracepoint->id
				     ? "raw_syscalls:* has no such losses"
				     : "access to tracefs avoids that (see 'kprobe-prof check')");
	*has_warned = true;
}

static struct bpf_program *program_for_syscall(struct attachments *attachments,
					       const struct event *event, uint32_t id)
{
	struct profile_bpf *bpf = attachments->bpf;

	if (!kernel_preempts_tracepoints() && !syscall_dispatch_is_quicker(attachments->config))
		return bpf->progs.on_syscall;
	if (syscall_dispatch_add(&first_tracepoint(attachments->config)->syscalls, bpf, event, id))
		return bpf->progs.on_any_syscall;
	if (kernel_preempts_tracepoints())
		warn_of_preemption(attachments->config, event);
	return bpf->progs.on_syscall;
}

/* A raw tracepoint costs less, detaches at once, and is not dropped inside other BPF programs. */
static struct bpf_program *choose_program(struct attachments *attachments,
					  const struct event *event)
{
	const struct tracepoint *tracepoint = event->details;

	if (tracepoint_is_syscall(event->name))
		return program_for_syscall(attachments, event, tracepoint->id);

	bool is_preempted =
		kernel_preempts_tracepoints() && tracepoint_can_be_preempted(event->name);
	bool can_be_raw = !event->fields && !(is_preempted && tracepoint->id);
	struct bpf_program *raw = can_be_raw ? claim_raw_program(attachments->bpf, event) : NULL;

	if (raw && is_preempted)
		warn_of_preemption(attachments->config, event);
	return raw ? raw : attachments->bpf->progs.on_tracepoint;
}

static bool is_raw(const struct bpf_program *program)
{
	return bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT;
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	struct tracepoint *tracepoint = event->details;

	tracepoint->program = choose_program(attachments, event);
	bpf_program__set_autoload(tracepoint->program, true);
	return is_raw(tracepoint->program) || tracepoint->id ||
	       error_set(err,
			 "more than %zu tracepoints need tracefs, which cannot be read here; "
			 "name fewer, or see 'kprobe-prof check'",
			 ARRAY_SIZE(bpf->rodata->raw_events));
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct tracepoint *tracepoint = event->details;
	const struct bpf_program *program = tracepoint->program;

	if (!attachments_count_misses(attachments, program, event, err) ||
	    !syscall_dispatch_attach(&tracepoint->syscalls, attachments, err))
		return false;
	if (program == attachments->bpf->progs.on_any_syscall)
		return true;

	struct bpf_link *link = is_raw(program)
					? bpf_program__attach_raw_tracepoint(
						  program, tracepoint_bare_name(event->name))
					: link_tracepoint(program, tracepoint->id, event->index);

	return attachments_keep(attachments, link, event->name, err);
}

static void free_details(void *details)
{
	syscall_dispatch_close(&((struct tracepoint *)details)->syscalls);
	free(details);
}

static bool try_tracefs(struct error *err)
{
	AUTO_CLOSE int root = tracefs_open(err);

	return root >= 0;
}

static const struct feature_check checks[] = {
	{"tracefs", try_tracefs},
	{"tracepoints (-e CATEGORY:NAME)", NULL, "-K -e sched:sched_process_exit", true},
	{"system call tracepoints and fields (--where, --weight)", NULL,
	 "-K -e syscalls:sys_enter_fsync --where fd>2", true},
	{0},
};

const struct event_kind tracepoint_kind = {
	.syntax = "CATEGORY:NAME",
	.unit = "count",
	.traits = EVENT_HAS_FIELDS,
	.checks = checks,
	.check_place = 1,
	.claims = claims,
	.find = find,
	.free_details = free_details,
	.list = list,
	.prepare = prepare,
	.attach = attach,
};
