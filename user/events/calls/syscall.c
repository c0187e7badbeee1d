/* -e syscall:GLOB. Each system call that the glob matches is an event. */
#include "collect/bpf_loading.h"
#include "collect/questions.h"
#include "collect/remote_reads.h"
#include "events/calls/call_format.h"
#include "events/calls/calls.h"
#include "events/event_fields.h"
#include "events/globs.h"
#include "events/number_names.h"
#include "events/suggestions.h"
#include "util/basics.h"

#include <bpf/bpf.h>

#define PREFIX "syscall:"
#define LONGEST_NAME 80
/* In a record of syscalls:*, after the common fields and the number. */
#define FIRST_ARGUMENT_OFFSET 16

struct syscall {
	uint32_t number;
	/* Of perf's raw_syscalls:*, where they are used; only in the run's first system call. */
	uint32_t enter_id, exit_id;
};

/* The kernel's own names for these differ, and their tracepoints have those. */
static const struct {
	const char *name, *in_kernel;
} renamed[] = {
	{"stat", "newstat"},   {"lstat", "newlstat"},	   {"fstat", "newfstat"},
	{"uname", "newuname"}, {"sendfile", "sendfile64"}, {"umount2", "umount"},
};

static const char *const address_givers[] = {"mmap", "mremap", "brk", "shmat", "map_shadow_stack"};

extern const struct event_kind syscall_kind;

/* NULL without tracefs, and for a call that this kernel lacks. */
static struct event_format *parameters_of(const struct tracepoints *all, const char *name)
{
	char tracepoint[LONGEST_NAME];

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (equals(name, renamed[i].name))
			name = renamed[i].in_kernel;
	snprintf(tracepoint, sizeof(tracepoint), "syscalls:sys_enter_%s", name);
	return event_format_read(all, tracepoint, IGNORE_ERROR);
}

static bool add_arguments(struct event_format *format, const struct event_format *parameters,
			  struct error *err)
{
	for (size_t i = 0; !parameters && i < CALL_ARGUMENTS; i++)
		if (!call_format_add_argument(format, i, call_word(NULL, ARGUMENT_OFFSET(i), true),
					      err))
			return false;
	for (size_t i = 0; parameters && i < MIN(parameters->fields.count, CALL_ARGUMENTS); i++) {
		struct event_field field = parameters->fields.items[i];

		field.place.offset += ARGUMENT_OFFSET(0) - FIRST_ARGUMENT_OFFSET;
		if (!field.is_common && !call_format_add_argument(format, i, field, err))
			return false;
	}
	return true;
}

static struct event_format *format_of(const struct tracepoints *all, const char *event,
				      struct error *err)
{
	const char *name = event + strlen(PREFIX);
	struct event_field ret = {.type = "long",
				  .place = field_in_word(RET_OFFSET, sizeof(long), true),
				  .meaning = MEANS_ERRNO};

	for (size_t i = 0; i < ARRAY_SIZE(address_givers); i++)
		if (equals(name, address_givers[i]))
			ret.meaning = MEANS_ADDRESS_OR_ERRNO;

	AUTO(event_format_free) struct event_format *parameters = parameters_of(all, name);
	AUTO(event_format_free)
	struct event_format *format = call_format_new(event, ret, true, err);

	return format && add_arguments(format, parameters, err) ? TAKE(format) : NULL;
}

static bool add_syscall(struct event_search *search, uint32_t number)
{
	AUTO(event_fields_free) struct event_fields *fields = NULL;
	char name[LONGEST_NAME];

	snprintf(name, sizeof(name), PREFIX "%s", syscall_name(number));
	if (search_has(search, name))
		return true;
	if (request_reads_fields(search->request) &&
	    (!search_load_tracepoints(search) ||
	     !(fields = event_fields_compile(search->request,
					     format_of(search->tracepoints, name, search->err),
					     search->err))))
		return false;

	struct event *event = search_add(search, &syscall_kind, name, sizeof(struct syscall));

	if (!event)
		return false;
	((struct syscall *)event->details)->number = number;
	calls_set_fields(event, TAKE(fields));
	return true;
}

static void offer_names(struct nearest *nearest)
{
	char spec[LONGEST_NAME];

	for (long number = 0; number < NAMED_SYSCALLS; number++) {
		if (!syscall_name(number))
			continue;
		snprintf(spec, sizeof(spec), PREFIX "%s", syscall_name(number));
		nearest_offer(nearest, syscall_name(number), spec);
		/* Programs call pread64 and prlimit64 without the number. */
		if (starts_with(syscall_name(number), nearest->wanted) &&
		    equals(syscall_name(number) + strlen(nearest->wanted), "64"))
			nearest_offer(nearest, nearest->wanted, spec);
	}
}

/* Only for an exact name: among so many short ones, some are close to any word. */
static void suggest(struct nearest *nearest)
{
	if (syscall_number(nearest->wanted) >= 0)
		offer_names(nearest);
}

static bool reject(const char *glob, struct error *err)
{
	static const char *const kernel_prefixes[] = {"sys_enter_", "sys_exit_", "sys_", "SYS_"};
	struct nearest nearest = {.wanted = glob};

	for (size_t i = 0; nearest.wanted == glob && i < ARRAY_SIZE(kernel_prefixes); i++)
		if (starts_with(glob, kernel_prefixes[i]))
			nearest.wanted += strlen(kernel_prefixes[i]);
	if (!is_glob(glob))
		offer_names(&nearest);
	if (*nearest.best)
		return error_usage(err, "no system call '%s'; did you mean '%s'?", glob,
				   nearest.best);
	return error_usage(err, "no system call matches '%s' (see 'kprobe-prof list " PREFIX "')",
			   glob);
}

static bool matches(const char *glob, long number)
{
	return syscall_name(number) && glob_matches(glob, syscall_name(number));
}

static bool find(struct event_search *search, const char *spec)
{
	const char *glob = spec + strlen(PREFIX);
	struct glob_omissions omissions = {0};

	for (uint32_t number = 0; number < NAMED_SYSCALLS; number++)
		if (matches(glob, number) &&
		    !omissions_note(&omissions, search, syscall_name(number),
				    add_syscall(search, number)))
			return is_glob(glob) &&
			       error_prefix(search->err, PREFIX "%s", syscall_name(number));
	return omissions.added || omissions.left_out.count
		       ? omissions_report(&omissions, search, spec)
		       : reject(glob, search->err);
}

static bool list_matches(struct event_listing *listing, const struct tracepoints *all,
			 const char *glob, struct error *err)
{
	char name[LONGEST_NAME];

	for (long number = 0; number < NAMED_SYSCALLS; number++) {
		if (!matches(glob, number))
			continue;
		snprintf(name, sizeof(name), PREFIX "%s", syscall_name(number));

		AUTO(event_format_free) struct event_format *format = format_of(all, name, err);

		if (!format)
			return false;
		listing_start_line(listing, name);
		fputs("system call", listing->out);
		event_format_print(listing->out, format);
		fputc('\n', listing->out);
	}
	return true;
}

static bool list_syscalls(struct event_listing *listing, struct error *err)
{
	const char *glob = listing->asked + strlen(PREFIX);
	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);

	return all && list_matches(listing, all, *glob ? glob : "*", err) &&
	       (listing->count || reject(glob, err));
}

/* A plain word finds system calls too. In a list of everything, one line stands for them. */
static void list_by_word(struct event_listing *listing)
{
	if (*listing->asked && !is_glob(listing->asked))
		(void)list_matches(listing, listing->tracepoints, listing->glob, IGNORE_ERROR);
}

static enum call_list list_of(const struct event *event)
{
	return event->traits & EVENT_CHOOSES ? LIST_OF_CHOOSING_SYSCALLS : LIST_OF_SYSCALLS;
}

/* Raw tracepoints cost least. A kernel that preempts their programs would skip many calls. */
static bool needs_records(const struct collect_config *config, struct syscall *first)
{
	uint32_t unused;

	if (!kernel_preempts_tracepoints())
		return false;
	if (event_format_locate("raw_syscalls:sys_enter", "id", &first->enter_id, &unused,
				IGNORE_ERROR) &&
	    event_format_locate("raw_syscalls:sys_exit", "id", &first->exit_id, &unused,
				IGNORE_ERROR))
		return true;
	warnings_add(config->warnings,
		     "this kernel skips system calls on a CPU where a thread was preempted in our "
		     "program, and those are lost; access to tracefs avoids that (see 'kprobe-prof "
		     "check')");
	return false;
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;

	(void)err;
	calls_prepare(attachments, event);
	bpf->rodata->syscall_lists |= 1U << list_of(event);
	if (!calls_is_first_of_kind(attachments->config, event))
		return true;

	bool by_records = needs_records(attachments->config, event->details);

	bpf_map__set_max_entries(bpf->maps.syscall_sites, NAMED_SYSCALLS);
	bpf_program__set_autoload(bpf->progs.on_sys_enter, !by_records);
	bpf_program__set_autoload(bpf->progs.on_sys_exit, !by_records);
	bpf_program__set_autoload(bpf->progs.on_sys_enter_record, by_records);
	bpf_program__set_autoload(bpf->progs.on_sys_exit_record, by_records);
	bpf_program__set_autoload(bpf->progs.find_early_syscalls, kernel_has_btf());
	return true;
}

static bool add_site(const struct profile_bpf *bpf, const struct event *event, struct error *err)
{
	const struct syscall *syscall = event->details;
	int map = bpf_map__fd(bpf->maps.syscall_sites);
	struct syscall_sites sites = {0};
	union call_site site = calls_site_of(event);

	site.list = list_of(event);
	bpf_map_lookup_elem(map, &syscall->number, &sites);
	sites.in_list[site.list] = site;
	return !bpf_map_update_elem(map, &syscall->number, &sites, 0) ||
	       error_errno(err, "cannot switch on %s", event->name);
}

static bool attach_program(struct attachments *attachments, const struct bpf_program *program,
			   uint32_t tracepoint_id, struct error *err)
{
	return !bpf_program__autoload(program) ||
	       attachments_keep(attachments,
				tracepoint_id ? link_tracepoint(program, tracepoint_id, 0)
					      : bpf_program__attach(program),
				"system calls", err);
}

/* A return that the kernel skips shows as a missed one, so only the entries' misses count. */
static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	const struct syscall *syscall = event->details;

	if (!add_site(bpf, event, err) || !calls_attach(attachments, event, err) ||
	    !attachments_count_misses(attachments, bpf->progs.on_sys_enter, event, err) ||
	    !attachments_count_misses(attachments, bpf->progs.on_sys_enter_record, event, err))
		return false;
	return !calls_is_first_of_kind(attachments->config, event) ||
	       (attach_program(attachments, bpf->progs.on_sys_exit, 0, err) &&
		attach_program(attachments, bpf->progs.on_sys_enter, 0, err) &&
		attach_program(attachments, bpf->progs.on_sys_exit_record, syscall->exit_id, err) &&
		attach_program(attachments, bpf->progs.on_sys_enter_record, syscall->enter_id,
			       err));
}

static bool find_early_calls(struct attachments *attachments, const struct event *event,
			     struct error *err)
{
	const struct target_config *targets = &attachments->config->targets;
	bool is_all_new = targets->command && !targets->pids.count && !targets->tids.count;

	return is_all_new || !kernel_has_btf() ||
	       !calls_is_first_of_kind(attachments->config, event) ||
	       remote_reads_visit_tasks(attachments, attachments->bpf->progs.find_early_syscalls,
					err);
}

const struct event_kind syscall_kind = {
	.syntax = PREFIX "GLOB",
	.listed_as = PREFIX "NAME",
	.help = "time in system calls, in microseconds; list them with 'syscall:'",
	.unit = "microseconds",
	.traits = CALL_TRAITS,
	.needs_linux = "5.18",
	.checks = (const struct feature_check[]){{"time in system calls (-e syscall:GLOB)", NULL,
						  "-K -e syscall:fsync", true},
						 {0}},
	.find = find,
	.suggest = suggest,
	.list = list_by_word,
	.list_claimed = list_syscalls,
	.prepare = prepare,
	.attach = attach,
	.start = find_early_calls,
	.flush = calls_flush,
};
