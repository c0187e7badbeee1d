/* -e lock-wait: a span from when a thread finds a kernel lock contended until it has it. */
#include "collect/bpf_loading.h"
#include "events/kind.h"
#include "resolve/kernel/variables.h"
#include "shared/lock_abi.h"
#include "util/basics.h"

#include <bpf/bpf.h>
#include <sys/sysinfo.h>

/* Each takes 2 KiB. */
#define FEWEST_SLOTS 2048
#define MOST_SLOTS 16384
#define SLOTS_PER_THREAD 2

static bool is_available(struct error *err)
{
	if (!kernel_has_btf())
		return error_set(
			err,
			"lock-wait needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF); "
			"-e lock:contention_begin counts the same stacks, without their times");
	return kernel_btf_mentions("btf_trace_contention_begin") ||
	       error_set(err,
			 "lock-wait needs the tracepoint lock:contention_begin, which came with "
			 "Linux 5.19; -e off-cpu --state D shows the waits for sleeping locks");
}

static bool find(struct event_search *search, const char *spec)
{
	extern const struct event_kind lock_wait_kind;

	return is_available(search->err) &&
	       search_add(search, &lock_wait_kind, spec, sizeof(struct kernel_variables));
}

static void free_details(void *variables)
{
	kernel_variables_clear(variables);
	free(variables);
}

static uint32_t set_count(void)
{
	struct sysinfo load = {0};

	sysinfo(&load);
	return MIN(FEWEST_SLOTS + SLOTS_PER_THREAD * load.procs, MOST_SLOTS) / LOCK_SLOTS_PER_SET;
}

static void find_ranges(const struct kernel_variables *variables, __u64 *starts, __u64 *sizes)
{
	VEC_FOR_EACH(variable, &variables->list) {
		size_t range = variable->module != INTERN_NONE;

		if (!sizes[range])
			starts[range] = variable->address;
		sizes[range] = variable->address + 1 - starts[range];
	}
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	const struct warnings *warnings = attachments->config->warnings;
	struct kernel_variables *variables = event->details;
	uint32_t sets = set_count();

	if (!variables->list.count && !kernel_variables_read(variables, warnings, err))
		warnings_add(warnings, "global locks will have no names: %s", err->message);
	find_ranges(variables, bpf->rodata->variables_start, bpf->rodata->variables_size);
	bpf->rodata->lock_wait_event = event->index;
	bpf->rodata->min_lock_wait_ns = events_slower_ns(attachments->config);
	bpf->rodata->lock_set_count = sets;
	bpf->rodata->settings.tables_are_polled = true;
	bpf_map__set_max_entries(bpf->maps.lock_sets, sets);
	bpf_map__set_max_entries(bpf->maps.lock_waits, sets * LOCK_SLOTS_PER_SET);
	bpf_program__set_autoload(bpf->progs.on_lock_begin, true);
	bpf_program__set_autoload(bpf->progs.on_lock_end, true);
	bpf_program__set_autoload(bpf->progs.count_lock_waits, true);
	bpf_program__set_autoload(bpf->progs.list_held_stacks, true);
	return true;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	return attachments_attach(attachments, attachments->bpf->progs.on_lock_end, event, err) &&
	       attachments_attach(attachments, attachments->bpf->progs.on_lock_begin, event, err);
}

static bool count_open_waits(struct attachments *attachments, const struct event *event,
			     struct error *err)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	(void)event;
	return !bpf_prog_test_run_opts(bpf_program__fd(attachments->bpf->progs.count_lock_waits),
				       &run) ||
	       error_errno(err, "cannot count the lock waits that are still going on");
}

static const char *kind_of_lock(unsigned int flags, enum lock_container container)
{
	bool is_shared = flags & (LOCK_FOR_READ | LOCK_FOR_WRITE);

	if (container == LOCK_IN_MM || container == LOCK_IN_INODE)
		return "rwsem";
	if (flags & LOCK_IS_MUTEX)
		return "mutex";
	if (flags & LOCK_PER_CPU)
		return "percpu-rwsem";
	if (flags & LOCK_REAL_TIME)
		return is_shared ? "rt-rwlock" : "rt-mutex";
	if (flags & LOCK_SPINS)
		return is_shared ? "rwlock" : "spinlock";
	return is_shared ? "rwsem" : "semaphore";
}

static const char *global_name(const struct kernel_variables *variables, uint64_t low_bits)
{
	if (!low_bits || !variables->list.count)
		return NULL;

	/* All of a kernel's variables have the same high bits. */
	uint64_t high_bits =
		variables->list.items[variables->list.count - 1].address & ~LOCK_ADDRESS_MASK;

	return kernel_variable_at(variables, high_bits | low_bits);
}

static void name_leaf(const struct event *event, uint64_t leaf, char *text, size_t size)
{
	static const char *const members[LOCK_CONTAINERS] = {
		[LOCK_IN_MM] = "mmap_lock",
		[LOCK_IN_INODE] = "i_rwsem",
		[LOCK_IN_SIGHAND] = "siglock",
		[LOCK_IN_RUN_QUEUE] = "rq_lock",
	};
	unsigned int flags = LOCK_LEAF_FLAGS(leaf);
	enum lock_container container = LOCK_LEAF_CONTAINER(leaf);
	const char *name = container ? members[container]
				     : global_name(event->details, leaf & LOCK_ADDRESS_MASK);
	const char *access = flags & LOCK_FOR_READ    ? " read"
			     : flags & LOCK_FOR_WRITE ? " write"
						      : "";

	snprintf(text, size, "[%s%s%s%s]", kind_of_lock(flags, container), access, name ? " " : "",
		 name ? name : "");
}

const struct event_kind lock_wait_kind = {
	.syntax = "lock-wait",
	.help = "time waiting for kernel locks, in microseconds",
	.unit = "microseconds",
	.traits = EVENT_TIMED | EVENT_TAKES_SLOWER,
	.is_available = is_available,
	.needs_linux = "5.19",
	.checks =
		(const struct feature_check[]){
			{"lock waits (-e lock-wait)", NULL, "-K -e lock-wait", true}, {0}},
	.find = find,
	.free_details = free_details,
	.prepare = prepare,
	.attach = attach,
	.flush = count_open_waits,
	.name_leaf = name_leaf,
};
