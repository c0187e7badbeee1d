#include "events/kprobe/probes.h"

#include "arch/arch.h"
#include "collect/diagnosis/bpf_trials.h"
#include "collect/perf_open.h"
#include "events/suggestions.h"
#include "util/basics.h"
#include "util/files.h"

#include <sched.h>

#define KPROBE_PMU_TYPE "/sys/bus/event_source/devices/kprobe/type"
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"
/* Without kprobe.multi, each probe takes a descriptor, and an RCU grace period to remove. */
#define MOST_SINGLE_PROBES 1000
#define MOST_MULTI_PROBES 20000
/* In the configuration of a kprobe's perf event. */
#define RETURN_PROBE_BIT 1
#define NAMES_IN_WARNINGS 5

struct probing {
	struct attachments *attachments;
	int multi_fd, single_fd; /* the programs for kprobe.multi and for perf events, or -1 */
	const struct kprobe_hook *hook;
	long pmu_type;
	const char *reloaded; /* the module that all the functions are in; or NULL */
	bool has_attached;
	/* Three parallel arrays, of the functions to try. */
	VEC(const struct kprobe_target *) functions;
	VEC(unsigned long) addresses;
	VEC(__u64) cookies;
	struct name_list refused;
};

static int link_multi(int program, const unsigned long *addresses, const __u64 *cookies,
		      size_t count, bool at_return)
{
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = {.flags = at_return ? BPF_F_KPROBE_MULTI_RETURN : 0,
				     .cnt = (__u32)count,
				     .addrs = addresses,
				     .cookies = cookies});

	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
}

bool kprobes_have_multi(void)
{
	/* Only a kernel that has it gets as far as reading the addresses. */
	const unsigned long *unreadable = (const unsigned long *)sizeof(long);
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI);

	return !arch_native()->has_two_entries && program >= 0 &&
	       link_multi(program, unreadable, NULL, 1, false) == -EFAULT;
}

bool kprobes_are_available(struct error *err)
{
	return file_read_number(KPROBE_PMU_TYPE, -1) >= 0 || kprobes_have_multi() ||
	       error_set(err, "this kernel has no kprobes (CONFIG_KPROBE_EVENTS); use a tracepoint "
			      "(see 'kprobe-prof list'), or -e cpu");
}

/*
 * By address where that works, since names repeat, which the kernel refuses. The link keeps the
 * event, and its program runs on every CPU.
 */
static int link_single(const struct probing *probing, const struct kprobe_target *function,
		       __u64 cookie)
{
	bool by_name = arch_native()->has_two_entries;
	struct perf_event_attr attr = {.type = (__u32)probing->pmu_type,
				       .config = probing->hook->at_return ? RETURN_PROBE_BIT : 0,
				       .kprobe_func = by_name ? (uintptr_t)function->name : 0,
				       .kprobe_addr = by_name ? 0 : function->address,
				       .disabled = 1};
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	AUTO_CLOSE int event = perf_open_on_cpu(&attr, sched_getcpu());

	if (event < 0)
		return -1;
	return bpf_link_create(probing->single_fd, event, BPF_PERF_EVENT, &options);
}

struct bpf_link *link_kprobe(const struct bpf_program *program, const char *function)
{
	long type = file_read_number(KPROBE_PMU_TYPE, -1);
	struct perf_event_attr attr = {.type = (__u32)type, .kprobe_func = (uintptr_t)function};

	return type < 0 ? NULL : link_perf_event(program, &attr, sched_getcpu(), 0);
}

/* Whether the failure is about the function, and not about this process or the machine. */
static bool is_refusal(int error_number)
{
	return error_number == EINVAL || error_number == ENOENT || error_number == EILSEQ ||
	       error_number == EBUSY || error_number == EADDRNOTAVAIL || error_number == ERANGE ||
	       error_number == EOPNOTSUPP;
}

/* kprobe.multi takes all of its functions or none, so a refused one is found by halving. */
static bool attach_range(struct probing *probing, size_t first, size_t count, struct error *err)
{
	const unsigned long *addresses = probing->addresses.items + first;
	const __u64 *cookies = probing->cookies.items + first;
	const struct kprobe_target *function = probing->functions.items[first];
	const char *module = probing->reloaded ? probing->reloaded : function->module;
	int link = -1;

	errno = EINVAL;
	if (probing->multi_fd >= 0)
		link = link_multi(probing->multi_fd, addresses, cookies, count,
				  probing->hook->at_return);
	if (link < 0 && is_refusal(errno) && count == 1 && probing->single_fd >= 0 &&
	    probing->pmu_type >= 0)
		link = link_single(probing, function, *cookies);
	if (link >= 0) {
		probing->has_attached = true;
		return attachments_add(
			probing->attachments,
			(struct attachment){NULL, link, EVERY_CPU, count == 1 ? module : NULL},
			err);
	}
	if (!is_refusal(errno)) {
		error_errno(err, "cannot attach a kprobe to %s", function->name);
		return diagnosis_explain(err);
	}
	if (count > 1)
		return attach_range(probing, first, count / 2, err) &&
		       attach_range(probing, first + count / 2, count - count / 2, err);
	name_list_add(&probing->refused, function->name);
	return true;
}

static bool choose_functions(struct probing *probing, const struct event *event,
			     const struct kprobe_targets *targets, struct error *err)
{
	bool has_multi = probing->multi_fd >= 0;
	size_t limit = has_multi ? MOST_MULTI_PROBES : MOST_SINGLE_PROBES;

	VEC_FOR_EACH(target, &targets->functions) {
		uint64_t cookie;

		if (!probing->hook->cookie_of(event, target, &cookie))
			continue;
		if (target->is_untraceable)
			name_list_add(&probing->refused, target->name);
		else if (!VEC_PUSH(&probing->functions, target) ||
			 !VEC_PUSH(&probing->addresses, target->address) ||
			 !VEC_PUSH(&probing->cookies, cookie))
			return error_no_memory(err);
	}
	if (probing->functions.count > limit)
		return error_usage(err,
				   "'%s' matches %zu functions, and the limit is %zu%s; narrow the "
				   "glob",
				   event->name, probing->functions.count, limit,
				   has_multi ? "" : " on a kernel without kprobe.multi");
	return true;
}

static bool report_outcome(struct probing *probing, const struct event *event,
			   const struct kprobe_targets *targets, struct error *err)
{
	struct name_list *refused = &probing->refused;

	if (!probing->has_attached)
		return error_set(
			err,
			"the kernel does not allow a kprobe on %s (notrace, noinstr or init "
			"code); probe a caller instead",
			name_list_finish(refused));
	if (refused->count && !probing->reloaded && !probing->hook->at_return)
		warnings_add(
			probing->attachments->config->warnings,
			"%s: the kernel does not allow a kprobe on %zu of the %zu functions: %s",
			event->name, refused->count, targets->functions.count,
			name_list_finish(refused));
	return true;
}

bool kprobes_attach(struct attachments *attachments, const struct event *event,
		    const struct kprobe_hook *hook, const struct kprobe_targets *targets,
		    const char *reloaded, struct error *err)
{
	struct probing probing = {attachments,
				  MAX(bpf_program__fd(hook->multi), -1),
				  bpf_program__fd(hook->single),
				  hook,
				  file_read_number(KPROBE_PMU_TYPE, -1),
				  reloaded,
				  .refused.limit = NAMES_IN_WARNINGS};
	bool attached = choose_functions(&probing, event, targets, err) &&
			(!probing.functions.count ||
			 attach_range(&probing, 0, probing.functions.count, err)) &&
			report_outcome(&probing, event, targets, err);

	VEC_FREE(&probing.functions);
	VEC_FREE(&probing.addresses);
	VEC_FREE(&probing.cookies);
	return attached;
}

/* With ftrace off, the kernel still accepts the probes that need it. */
static bool needs_ftrace(void)
{
	struct error ignored;
	AUTO(kprobe_targets_free)
	struct kprobe_targets *handler =
		kprobe_targets_find(KPROBE_PREFIX "kprobe_ftrace_handler", NULL, &ignored);

	return handler || kprobes_have_multi();
}

const char *kprobes_switched_off_by(bool *may_need_ftrace)
{
	if (*may_need_ftrace && !file_read_number("/proc/sys/kernel/ftrace_enabled", 1) &&
	    (*may_need_ftrace = needs_ftrace()))
		return "kernel.ftrace_enabled";
	if (!file_read_number(KPROBES_SWITCH, 1) && !kprobes_have_multi())
		return KPROBES_SWITCH;
	return NULL;
}
