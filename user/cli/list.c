/* kprobe-prof list: the events that this kernel offers, a line each. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/options.h"
#include "collect/diagnosis/diagnosis.h"
#include "events/counters.h"
#include "events/event_format.h"
#include "events/globs.h"
#include "events/kprobe_targets.h"
#include "events/kprobes.h"
#include "events/tracepoints.h"
#include "util/basics.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>

#define NAME_COLUMN "%-39s "

struct listing {
	const char *asked; /* as typed */
	char *glob;
	size_t count;
};

static const struct command_syntax syntax = {
	.name = "list",
	.usage = "Usage: kprobe-prof list [GLOB]\n\n"
		 "Lists the events that -e takes here, and the fields that --where and --weight "
		 "can\n"
		 "use. A plain word finds the names that contain it. One tracepoint's full name "
		 "also\n"
		 "shows the names of its fields' values.\n",
	.examples = "  kprobe-prof list 'sched:*'\n"
		    "  kprobe-prof list skb:kfree_skb\n"
		    "  kprobe-prof list 'kprobe:vfs_*'\n",
};

static bool is_wanted(const struct listing *listing, const char *name)
{
	return glob_matches(listing->glob, name) ||
	       glob_matches(listing->glob, tracepoint_bare_name(name));
}

static void list_plain(struct listing *listing, const char *name, const char *description)
{
	if (!is_wanted(listing, name))
		return;
	printf(NAME_COLUMN "%s\n", name, description);
	listing->count++;
}

/* Without privileges nothing can be tried; every kernel has the software events. */
static void list_counters(struct listing *listing)
{
	struct counter counter;
	struct error ignored;

	for (size_t i = 0; counter_at(i, &counter); i++) {
		bool is_software = counter.type == PERF_TYPE_SOFTWARE;

		if (!is_wanted(listing, counter.name) &&
		    !(counter.alias && is_wanted(listing, counter.alias)))
			continue;
		if (!is_software && !counter_try(&counter, &ignored))
			continue;
		printf(NAME_COLUMN "%s event%s%s\n", counter.name,
		       is_software ? "software" : "hardware", counter.alias ? ", also " : "",
		       counter.alias ? counter.alias : "");
		listing->count++;
	}
}

static void print_fields(const struct event_format *format)
{
	VEC_FOR_EACH(field, &format->fields) {
		if (field->is_common || field->place.source == FIELD_NONE)
			continue;
		if (field_is_string(field))
			printf(" %s:string", field->name);
		else if (strchr(field->type, '*'))
			printf(" %s:pointer", field->name);
		else
			printf(" %s:%c%d", field->name, field->place.is_signed ? 's' : 'u',
			       field->place.size * CHAR_BIT);
	}
}

static void print_constants(const struct event_format *format)
{
	VEC_FOR_EACH(field, &format->fields)
		VEC_FOR_EACH(constant, &field->constants)
			printf("    %s: %s = %" PRId64 "\n", field->name, constant->name,
			       (int64_t)constant->value);
}

static void print_tracepoint(const struct listing *listing, const struct tracepoints *all,
			     const char *name)
{
	struct error ignored;
	AUTO(event_format_free)
	struct event_format *format = event_format_read(all, name, &ignored);

	printf(NAME_COLUMN "tracepoint", name);
	if (format)
		print_fields(format);
	putchar('\n');
	if (format && equals(listing->asked, name))
		print_constants(format);
}

static void list_tracepoints(struct listing *listing, const struct tracepoints *all)
{
	bool is_exact =
		intern_find(&all->store, listing->asked, strlen(listing->asked)) != INTERN_NONE;

	VEC_FOR_EACH(name, &all->names) {
		if (is_exact ? equals(listing->asked, *name) : is_wanted(listing, *name)) {
			print_tracepoint(listing, all, *name);
			listing->count++;
		}
	}
}

static bool list_kprobes(const char *pattern, struct error *err)
{
	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets =
		kprobes_are_available(err)
			? kprobe_targets_find(*pattern ? pattern : "*", NULL, err)
			: NULL;

	if (!targets)
		return false;
	VEC_FOR_EACH(target, &targets->functions)
		if (!target->is_untraceable)
			printf(KPROBE_PREFIX "%s%s%s\n", target->module ? target->module : "",
			       target->module ? ":" : "", target->name);
	return true;
}

static bool list_events(struct listing *listing, struct error *err)
{
	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);
	struct error ignored;

	if (!all)
		return false;
	if (all->tracefs < 0)
		say("warning: tracepoints are listed without categories, fields and system calls, "
		    "since %s",
		    all->no_tracefs.message);
	list_plain(listing, "cpu", "time on a CPU, sampled by its clock");
	if (diagnosis_try_btf(&ignored))
		list_plain(listing, "off-cpu", "time blocked, in microseconds");
	if (kprobes_are_available(&ignored))
		list_plain(listing, KPROBE_PREFIX "FUNCTION",
			   "calls; list them with 'kprobe:GLOB'");
	list_counters(listing);
	list_tracepoints(listing, all);
	if (listing->count)
		return true;

	const char *nearest = tracepoints_nearest(all, listing->asked);

	return nearest ? error_set(err, "no event matches '%s'; did you mean '%s'?", listing->asked,
				   nearest)
		       : error_set(err, "no event matches '%s'", listing->asked);
}

static bool list(const char *asked, struct error *err)
{
	if (starts_with(asked, KPROBE_PREFIX))
		return list_kprobes(asked + strlen(KPROBE_PREFIX), err);
	if (starts_with(asked, TRACEPOINT_PREFIX))
		asked += strlen(TRACEPOINT_PREFIX);

	const char *anything = is_glob(asked) ? "" : "*";
	struct listing listing = {asked};

	if (asprintf(&listing.glob, "%s%s%s", anything, asked, anything) < 0)
		return error_no_memory(err);

	bool listed = list_events(&listing, err);

	free(listing.glob);
	return listed;
}

int list_main(int argc, char **argv)
{
	int first_operand = options_parse(&syntax, argc, argv);
	struct error err;

	if (argc - first_operand > 1) {
		say("list takes one glob; quote it, so that the shell leaves it alone");
		return ERROR_USAGE;
	}
	return list(first_operand < argc ? argv[first_operand] : "*", &err) ? finish_stdout()
									    : report_error(&err);
}
