#include "track/kernel/kernel_watch.h"

#include "resolve/kernel/ksymbol.h"
#include "resolve/kernel/module_history.h"
#include "track/kernel/module_walk.h"
#include "track/kernel/module_watch.h"
#include "track/perf_rings.h"
#include "util/basics.h"

#include <sys/epoll.h>

/* For each CPU: about 800 records. */
#define RING_BYTES (64 * KIB)
/* Modules that keep changing must not keep the collector from its other work. */
#define SURVEYS_PER_UPDATE 3

struct kernel_watch {
	struct kernel_view view;
	const struct warnings *warnings;
	struct code_generations *generations;
	int epoll_fd;
	size_t core_lines;
	struct kernel_lookup lookup;

	struct perf_rings *rings;
	struct ksymbol_history generated;
	uint64_t rings_read_ns; /* when the last read began */
	uint64_t rings_filled_ns; /* when the last read that found a record began */
	bool rings_had_record, warned_of_loss;

	struct module_watch *module_events; /* NULL on a kernel without modules */
	struct module_history modules;
};

DEFINE_AUTO(struct kernel_watch *, kernel_watch_close)

static void raise_generation(const struct kernel_watch *watch)
{
	__atomic_fetch_add(&watch->generations->kernel, 1, __ATOMIC_RELAXED);
}

static void warn_of_loss(struct kernel_watch *watch)
{
	if (!watch->warned_of_loss)
		warnings_add(watch->warnings,
			     "kernel code came and went faster than it could be followed; some "
			     "frames in modules or BPF programs stay unknown");
	watch->warned_of_loss = true;
}

static bool take_record(void *context, const struct perf_event_header *record, uint64_t time,
			struct error *err)
{
	struct kernel_watch *watch = context;

	if (!watch->rings_had_record)
		raise_generation(watch);
	watch->rings_had_record = true;
	if (record->type == PERF_RECORD_LOST) {
		/* The kernel's own notice is dated by the record after the loss. */
		ksymbol_lose(&watch->generated,
			     record->size == sizeof(*record) ? time : watch->rings_filled_ns);
		warn_of_loss(watch);
	}
	if (record->type != PERF_RECORD_KSYMBOL)
		return true;
	watch->view.ksymbol_records++;
	return ksymbol_apply(&watch->generated, record, time, err);
}

static bool read_rings(struct kernel_watch *watch, struct error *err)
{
	watch->rings_read_ns = clock_ns(CLOCK_MONOTONIC);
	watch->rings_had_record = false;
	if (!perf_rings_read(watch->rings, take_record, watch, err))
		return false;
	if (watch->rings_had_record)
		watch->rings_filled_ns = watch->rings_read_ns;
	return true;
}

/* Applies the waiting events, and at its place among them the survey, if there is a sound one. */
static bool follow_modules(struct kernel_watch *watch, struct survey *survey, struct error *err)
{
	const struct module_news *news = module_watch_read(watch->module_events, err);

	if (!news)
		return false;
	if (news->lost_after_ns) {
		module_history_lose(&watch->modules, news->lost_after_ns);
		warn_of_loss(watch);
		return true;
	}

	bool must_adopt = survey && !survey->modules_changed;

	VEC_FOR_EACH(event, &news->events)
		if (must_adopt && survey->began_ns <= event->time_ns &&
		    event->time_ns <= survey->ended_ns)
			must_adopt = false;
	VEC_FOR_EACH(event, &news->events) {
		if (must_adopt && event->time_ns > survey->ended_ns) {
			must_adopt = false;
			if (!module_history_adopt(&watch->modules, survey, err))
				return false;
		}
		if (!module_history_apply(&watch->modules, event, err))
			return false;
	}
	return !must_adopt || module_history_adopt(&watch->modules, survey, err);
}

static bool adopt_core(struct kernel_watch *watch, struct survey *survey, struct error *err)
{
	struct kernel_view *view = &watch->view;
	uint64_t anchor = markers_anchor(&survey->markers).address;

	watch->core_lines = survey->core_lines;
	view->markers = survey->markers;
	survey->markers = (struct markers){0};
	VEC_FOR_EACH(segment, &survey->segments) {
		if ((*segment)->kind != SEGMENT_CORE)
			continue;
		if ((*segment)->start.address == anchor)
			view->core_text = *segment;
		if (!code_segment_claim(segment, 0, &view->map, err))
			return false;
	}
	return view->core_text ||
	       error_set(err, "%s does not say where the kernel's text starts", SYSROOT_KALLSYMS);
}

static bool take_survey(struct kernel_watch *watch, struct error *err)
{
	AUTO_CLEAR(survey_clear) struct survey survey = {0};
	struct survey_request request = {
		.kallsyms = SYSROOT_KALLSYMS,
		.modules = watch->module_events ? SYSROOT_MODULES : NULL,
		.root = "",
		.is_live = true,
		.sizer = &(struct function_sizer){kernel_lookup_size_at, &watch->lookup},
		.warnings = watch->warnings,
		.known_core_lines = watch->core_lines,
	};
	bool taken = survey_read(&request, &survey, err) &&
		     (watch->core_lines || adopt_core(watch, &survey, err)) &&
		     (watch->generated.in_step || ksymbol_adopt(&watch->generated, &survey, err)) &&
		     (!watch->module_events || follow_modules(watch, &survey, err));

	raise_generation(watch);
	return taken;
}

/* False only for an error. `was_possible` does not promise that nothing changed meanwhile. */
static bool walk_new_modules(struct kernel_watch *watch, bool *was_possible, struct error *err)
{
	AUTO_CLEAR(survey_clear) struct survey survey = {0};
	bool walked =
		module_walk_survey(&watch->lookup, &watch->modules, &survey, was_possible, err) &&
		(!*was_possible || follow_modules(watch, &survey, err));

	raise_generation(watch);
	return walked;
}

static bool catch_up(struct kernel_watch *watch, struct error *err)
{
	bool was_walked = false;

	if (watch->generated.in_step && !walk_new_modules(watch, &was_walked, err))
		return false;
	return (was_walked || take_survey(watch, err)) && read_rings(watch, err);
}

static bool check_loading_modules(struct kernel_watch *watch, struct error *err)
{
	AUTO_VEC module_listing listing = {0};
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool read = modules_read(SYSROOT_MODULES, NULL, &listing, err);

	if (read)
		module_history_check(&watch->modules, &listing, now);
	if (!module_history_has_loading(&watch->modules))
		raise_generation(watch);
	return read;
}

static bool needs_survey(const struct kernel_watch *watch)
{
	return !watch->generated.in_step ||
	       (watch->module_events && module_history_needs_survey(&watch->modules));
}

/* One survey serves all the events that have come, those during the one before included. */
bool kernel_watch_update(struct kernel_watch *watch, struct error *err)
{
	if (!read_rings(watch, err) || (watch->module_events && !follow_modules(watch, NULL, err)))
		return false;
	for (int i = 0; i < SURVEYS_PER_UPDATE && needs_survey(watch); i++)
		if (!catch_up(watch, err))
			return false;
	return !module_history_has_loading(&watch->modules) || check_loading_modules(watch, err);
}

static bool wake_on(const struct kernel_watch *watch, int fd, struct error *err)
{
	return epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){.events = EPOLLIN}) == 0 ||
	       error_errno(err, "cannot wait for changes to the kernel's code");
}

static bool listen_for_changes(struct kernel_watch *watch, const struct code_watch_setup *setup,
			       struct error *err)
{
	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->epoll_fd < 0)
		return error_errno(err, "cannot create an epoll instance");
	watch->rings = perf_rings_new(&(struct perf_event_attr){.ksymbol = 1},
				      MAX(RING_BYTES / (size_t)getpagesize(), 1), err);
	if (!watch->rings || !wake_on(watch, perf_rings_fd(watch->rings), err))
		return false;
	for (size_t i = 0; i < setup->cpu_count; i++)
		if (!perf_rings_add_cpu(watch->rings, setup->cpus[i], err))
			return false;
	if (access(SYSROOT_MODULES, F_OK))
		return true;
	/* Loaded now, so that the first new module does not wait for it. */
	kernel_lookup_works(&watch->lookup);
	watch->module_events = module_watch_open(setup->generations_fd, err);
	return watch->module_events && wake_on(watch, module_watch_fd(watch->module_events), err);
}

struct kernel_watch *kernel_watch_open(const struct code_watch_setup *setup, struct error *err)
{
	AUTO(kernel_watch_close) struct kernel_watch *watch = allocate_zeroed(sizeof(*watch), err);

	if (!watch)
		return NULL;
	watch->warnings = setup->warnings;
	watch->generations = setup->generations;
	watch->generated.map = watch->modules.map = &watch->view.map;
	if (!listen_for_changes(watch, setup, err) || !kernel_watch_update(watch, err))
		return NULL;
	return TAKE(watch);
}

void kernel_watch_close(struct kernel_watch *watch)
{
	if (!watch)
		return;
	module_history_clear(&watch->modules);
	module_watch_close(watch->module_events);
	perf_rings_free(watch->rings);
	kernel_lookup_clear(&watch->lookup);
	close_at_exit(&watch->epoll_fd);
	markers_clear(&watch->view.markers);
	segment_map_clear(&watch->view.map, code_segment_free);
	free(watch);
}

const struct kernel_view *kernel_watch_view(const struct kernel_watch *watch)
{
	return &watch->view;
}

/* The CPU may have loaded code before its ring was there. */
bool kernel_watch_add_cpu(struct kernel_watch *watch, int cpu, struct error *err)
{
	uint64_t known_ns = watch->rings_read_ns;

	if (!perf_rings_add_cpu(watch->rings, cpu, err))
		return false;
	ksymbol_lose(&watch->generated, known_ns);
	return kernel_watch_update(watch, err);
}

int kernel_watch_fd(const struct kernel_watch *watch)
{
	return watch->epoll_fd;
}

void kernel_watch_forget_before(struct kernel_watch *watch, uint64_t time_ns,
				const held_stacks *held)
{
	time_list needed = {0};

	if (!VEC_RESERVE(&needed, held->count + 1))
		return;
	VEC_FOR_EACH(stack, held)
		if (!stack->is_user)
			needed.items[needed.count++] = stack->taken_ns;
	segment_map_forget_except(&watch->view.map, time_ns, &needed, code_segment_free);
	VEC_FREE(&needed);
}
