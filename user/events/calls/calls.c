#include "events/calls/calls.h"

#include "collect/bpf_loading.h"
#include "collect/remote_reads.h"
#include "events/sleeper_copies.h"
#include "util/basics.h"

#include <bpf/bpf.h>
#include <sys/sysinfo.h>

/* Each takes 2.3 KiB. A set seldom fills up while half of all slots are free. */
#define FEWEST_SLOTS 8192
#define MOST_SLOTS 131072
#define SLOTS_PER_THREAD 3

bool calls_set_fields(struct event *event, struct event_fields *fields)
{
	event->fields = fields;
	if (fields && fields->program.weight.source != FIELD_NONE)
		event->traits &= ~EVENT_TIMED;
	return fields;
}

/* Which word of struct call_fields a place is in, as a bit. */
#define BIT_OF_WORD(offset) (1U << (offset) / sizeof(uint64_t))
#define RET_BIT BIT_OF_WORD(offsetof(struct call_fields, ret))
#define DURATION_BIT BIT_OF_WORD(offsetof(struct call_fields, duration_us))

static unsigned int note_use(const struct field_place *place, union call_site *site)
{
	if (place->source == FIELD_NONE || place->source == FIELD_CURRENT_TID)
		return 0;
	if (place->source == FIELD_USER_POINTER)
		site->user_strings |= BIT_OF_WORD(place->offset);
	return BIT_OF_WORD(place->offset);
}

static void note_fields(const struct event_fields *fields, union call_site *site)
{
	const struct field_program *program = &fields->program;
	unsigned int tested = 0, valued = note_use(&program->weight, site);

	for (size_t i = 0; i < program->test_count; i++)
		tested |= note_use(&program->tests[i].place, site);
	for (size_t i = 0; i < fields->split_count; i++)
		valued |= note_use(&program->splits[i].place, site);
	site->flags |= (program->weight.source != FIELD_NONE ? SITE_IS_WEIGHED : 0) |
		       (program->test_count ? SITE_HAS_WHERE : 0) |
		       (tested & RET_BIT ? SITE_WHERE_READS_RET : 0) |
		       (tested & DURATION_BIT ? SITE_WHERE_READS_DURATION : 0) |
		       (valued & (RET_BIT | DURATION_BIT) ? SITE_VALUES_ARE_LATE : 0);
}

union call_site calls_site_of(const struct event *event)
{
	union call_site site = {0};

	site.event = event->index;
	site.flags = SITE_IS_TRACED | (event->traits & EVENT_CHOOSES ? SITE_ONLY_CHOOSES : 0);
	if (event->fields)
		note_fields(event->fields, &site);
	return site;
}

bool calls_claim_list(struct attachments *attachments, const struct event *event,
		      union call_site *site, struct error *err)
{
	*site = calls_site_of(event);
	site->list = attachments->bpf->rodata->call_list_count++;
	return site->list < CALL_LISTS ||
	       error_usage(err, "a run can have %d events of " CALL_PREFIX "; a glob counts as one",
			   CALL_LISTS - SYSCALL_LISTS);
}

bool calls_is_first_of_kind(const struct collect_config *config, const struct event *event)
{
	const struct event *first = config->events.items;

	while (first->kind != event->kind)
		first++;
	return first == event;
}

static bool is_first(const struct collect_config *config, const struct event *event)
{
	const struct event *first = config->events.items;

	while (!(first->traits & EVENT_CALLS))
		first++;
	return first == event;
}

static uint32_t slot_count(void)
{
	struct sysinfo load = {0};
	uint32_t slots = FEWEST_SLOTS;

	sysinfo(&load);
	while (slots < MIN(SLOTS_PER_THREAD * load.procs, MOST_SLOTS))
		slots *= 2;
	return slots;
}

void calls_prepare(struct attachments *attachments, const struct event *event)
{
	struct profile_bpf *bpf = attachments->bpf;

	if (!is_first(attachments->config, event))
		return;

	uint32_t slots = slot_count();

	bpf->rodata->min_call_ns = events_slower_ns(attachments->config);
	bpf->rodata->call_set_mask = slots / CALL_SLOTS_PER_SET - 1;
	bpf_map__set_max_entries(bpf->maps.call_sets, slots / CALL_SLOTS_PER_SET);
	bpf_map__set_max_entries(bpf->maps.calls, slots);
	bpf_program__set_autoload(bpf->progs.on_caller_exit, true);
	bpf_program__set_autoload(bpf->progs.on_caller_free, true);
	bpf_program__set_autoload(bpf->progs.on_caller_exec, true);
	bpf_program__set_autoload(bpf->progs.count_open_calls, true);
	if (!kernel_has_btf())
		return;
	bpf_program__set_autoload(bpf->progs.list_held_stacks, true);
	if (attachments->config->user_stack_bytes) {
		bpf_program__set_autoload(bpf->progs.review_open_calls, true);
		sleeper_copies_make_room(bpf);
	}
}

/* A call whose end these programs miss is found out later, so their misses are not counted. */
bool calls_attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	const struct bpf_program *programs[] = {
		bpf->progs.on_caller_exit, bpf->progs.on_caller_free, bpf->progs.on_caller_exec,
		bpf->progs.on_caller_signal};

	for (size_t i = 0; is_first(attachments->config, event) && i < ARRAY_SIZE(programs); i++)
		if (bpf_program__autoload(programs[i]) &&
		    !attachments_keep(attachments, bpf_program__attach(programs[i]),
				      bpf_program__section_name(programs[i]), err))
			return false;
	return true;
}

bool calls_flush(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (!is_first(attachments->config, event))
		return true;
	bpf->bss->room_retries = 0;

	bool is_reviewed = !bpf_program__autoload(bpf->progs.review_open_calls) ||
			   remote_reads_visit_tasks(attachments, bpf->progs.review_open_calls, err);

	if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.count_open_calls), &run))
		return error_errno(err, "cannot count the calls that are still going on");
	return is_reviewed;
}
