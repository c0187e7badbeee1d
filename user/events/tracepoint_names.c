#include "events/tracepoint_names.h"

#include "collect/bpf_loading.h"
#include "collect/diagnosis/bpf_trials.h"
#include "collect/diagnosis/diagnosis.h"
#include "events/globs.h"
#include "events/suggestions.h"
#include "events/tracefs.h"
#include "util/basics.h"

#include <bpf/btf.h>
#include <limits.h>

#define BTF_PREFIX "btf_trace_"
#define SEE_LIST "(see 'kprobe-prof list')"

DEFINE_AUTO(struct btf *, btf__free)

const char *tracepoint_bare_name(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? colon + 1 : name;
}

bool tracepoint_is_syscall(const char *name)
{
	return starts_with(name, "syscalls:");
}

bool tracepoint_can_be_preempted(const char *name)
{
	/* Under a run queue's or a timer's lock, in an interrupt, or in the idle task. */
	static const char *const never[] = {
		"sched_switch",	 "sched_wak*",	   "sched_stat_*",     "sched_migrate_task",
		"hrtimer_start", "hrtimer_cancel", "hrtimer_expire_*", "irq_handler_*",
		"softirq_*",	 "local_timer_*",  "call_function_*",  "reschedule_*",
		"ipi_entry",	 "ipi_exit",	   "nmi_handler",      "cpu_idle",
	};

	for (size_t i = 0; i < ARRAY_SIZE(never); i++)
		if (glob_matches(never[i], tracepoint_bare_name(name)))
			return false;
	return true;
}

static void tracepoint_folder(const char *name, char *folder, size_t size)
{
	snprintf(folder, size, "%.*s/%s", (int)strcspn(name, ":"), name,
		 tracepoint_bare_name(name));
}

static bool add_name(struct tracepoints *all, const char *name, struct error *err)
{
	uint32_t id = intern_add(&all->store, name, strlen(name));

	return (id != INTERN_NONE && VEC_PUSH(&all->names, intern_key(&all->store, id))) ||
	       error_no_memory(err);
}

/* Other tools' kprobes and uprobes are listed as events, but take no tracepoint program. */
static bool is_dynamic(const char *definitions, const char *name)
{
	char folder[PATH_MAX], needle[sizeof(folder) + 2];

	if (!definitions || !*definitions)
		return false;
	tracepoint_folder(name, folder, sizeof(folder));
	snprintf(needle, sizeof(needle), ":%s ", folder);
	return strstr(definitions, needle) != NULL;
}

static bool load_from_tracefs(struct tracepoints *all, struct error *err)
{
	AUTO_FREE char *dynamic = tracefs_read(all->tracefs, "dynamic_events", IGNORE_ERROR);
	AUTO_FREE char *text = tracefs_read(all->tracefs, "available_events", err);
	char *rest;

	if (!text)
		return false;
	for (char *name = strtok_r(text, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest))
		if (!is_dynamic(dynamic, name) && !add_name(all, name, err))
			return false;
	return true;
}

static bool load_from_btf(struct tracepoints *all, struct error *err)
{
	bpf_loading_silence();

	AUTO(btf__free) struct btf *btf = kernel_has_btf() ? btf__load_vmlinux_btf() : NULL;
	char name[LONGEST_SUGGESTION];

	for (uint32_t id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *type_name = btf__name_by_offset(btf, type->name_off);

		if (!btf_is_typedef(type) || !starts_with(type_name, BTF_PREFIX))
			continue;
		snprintf(name, sizeof(name), UNKNOWN_CATEGORY ":%s",
			 type_name + strlen(BTF_PREFIX));
		if (!add_name(all, name, err))
			return false;
	}
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct tracepoints *tracepoints_load(struct error *err)
{
	AUTO(tracepoints_free) struct tracepoints *all = allocate_zeroed(sizeof(*all), err);

	if (!all)
		return NULL;
	all->tracefs = tracefs_open(&all->no_tracefs);
	if (!(all->tracefs >= 0 ? load_from_tracefs(all, err) : load_from_btf(all, err)))
		return NULL;
	VEC_SORT(&all->names, compare_names);
	return TAKE(all);
}

void tracepoints_free(struct tracepoints *all)
{
	if (!all)
		return;
	close_at_exit(&all->tracefs);
	intern_clear(&all->store);
	VEC_FREE(&all->names);
	free(all);
}

const char *tracepoints_nearest(const struct tracepoints *all, const char *wanted)
{
	struct nearest whole = {.wanted = wanted}, bare = {.wanted = tracepoint_bare_name(wanted)};

	VEC_FOR_EACH(name, &all->names) {
		nearest_offer(&whole, *name, *name);
		nearest_offer(&bare, tracepoint_bare_name(*name), *name);
	}

	/* The right name in the wrong category is a better guess than a similar name. */
	bool prefer_bare = *bare.best && (!*whole.best || bare.distance < whole.distance);
	const char *best = prefer_bare ? bare.best : whole.best;
	uint32_t id = intern_find(&all->store, best, strlen(best));

	return id == INTERN_NONE ? NULL : intern_key(&all->store, id);
}

static bool reject(const struct tracepoints *all, const char *pattern, struct error *err)
{
	const char *nearest = tracepoints_nearest(all, pattern);

	if (is_glob(pattern))
		return error_usage(err, "no tracepoint matches '%s' " SEE_LIST, pattern);
	if (!*tracepoint_bare_name(pattern))
		return error_usage(err, "no tracepoint '%s'; a whole category is '%s*'", pattern,
				   pattern);
	if (nearest)
		return error_usage(err, "no tracepoint '%s'; did you mean '%s'? " SEE_LIST, pattern,
				   nearest);
	return error_usage(err, "no tracepoint '%s' " SEE_LIST, pattern);
}

/* Tries to attach, which also finds the tracepoints of modules, and needs no BTF. */
static bool match_raw(const struct tracepoints *all, const char *pattern, string_list *matches,
		      struct error *err)
{
	if (tracepoint_is_syscall(pattern) || is_glob(pattern))
		return diagnosis_can_profile(err) && error_set(err, "'%s' is unavailable, since %s",
							       pattern, all->no_tracefs.message);
	if (bpf_trial_raw_tracepoint(tracepoint_bare_name(pattern)))
		return VEC_PUSH(matches, pattern) || error_no_memory(err);
	if (errno == ENOENT)
		return reject(all, pattern, err);
	error_errno(err, "cannot attach to '%s'", pattern);
	return diagnosis_explain(err);
}

bool tracepoints_match(const struct tracepoints *all, const char *pattern, string_list *matches,
		       struct error *err)
{
	size_t before = matches->count;

	if (all->tracefs < 0 && !starts_with(pattern, UNKNOWN_CATEGORY ":"))
		return match_raw(all, pattern, matches, err);
	VEC_FOR_EACH(name, &all->names)
		if (glob_matches(pattern, *name) && !VEC_PUSH(matches, *name))
			return error_no_memory(err);
	return matches->count > before || reject(all, pattern, err);
}

char *tracepoints_read_file(const struct tracepoints *all, const char *name, const char *file,
			    struct error *err)
{
	char folder[2 * NAME_MAX], path[PATH_MAX];

	if (all->tracefs < 0) {
		error_set(err, "the fields of '%s' are unavailable, since %s", name,
			  all->no_tracefs.message);
		return NULL;
	}
	tracepoint_folder(name, folder, sizeof(folder));
	snprintf(path, sizeof(path), "events/%s/%s", folder, file);
	return tracefs_read(all->tracefs, path, err);
}

bool tracepoints_read_id(const struct tracepoints *all, const char *name, uint32_t *id,
			 struct error *err)
{
	AUTO_FREE char *text = tracepoints_read_file(all, name, "id", err);

	if (!text)
		return false;
	*id = (uint32_t)strtoul(text, NULL, 10);
	return *id || error_set(err, "tracefs gives no ID for '%s'", name);
}
