#include "events/kprobes.h"

#include "collect/diagnosis/bpf_trials.h"
#include "collect/diagnosis/diagnosis.h"
#include "collect/perf_open.h"
#include "events/kprobe_targets.h"
#include "events/suggestions.h"
#include "util/basics.h"
#include "util/files.h"

#include <sched.h>

#define KPROBE_PMU_TYPE "/sys/bus/event_source/devices/kprobe/type"
/* Without kprobe.multi, each probe takes a descriptor, and an RCU grace period to remove. */
#define MOST_SINGLE_PROBES 1000
#define SLOW_SINGLE_PROBES 50
#define MOST_MULTI_PROBES 20000
#define NAMES_IN_WARNINGS 5

struct kprobe_links {
	VEC(int) fds;
};

DEFINE_AUTO(struct kprobe_links *, kprobes_detach)

struct attachment {
	struct kprobe_programs programs;
	uint64_t cookie;
	long pmu_type;
	struct kprobe_links *links;
	/* Three parallel arrays, of the functions to try. */
	VEC(const char *) names;
	VEC(unsigned long) addresses;
	VEC(__u64) cookies;
	struct name_list refused;
};

static int link_multi(int program, const unsigned long *addresses, const __u64 *cookies,
		      size_t count)
{
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = {.cnt = (__u32)count, .addrs = addresses, .cookies = cookies});

	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
}

bool kprobes_have_multi(void)
{
	/* Only a kernel that has it gets as far as reading the addresses. */
	const unsigned long *unreadable = (const unsigned long *)sizeof(long);
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI);

	return program >= 0 && link_multi(program, unreadable, NULL, 1) == -EFAULT;
}

bool kprobes_are_available(struct error *err)
{
	return file_read_number(KPROBE_PMU_TYPE, -1) >= 0 || kprobes_have_multi() ||
	       error_set(err, "this kernel has no kprobes (CONFIG_KPROBE_EVENTS); use a tracepoint "
			      "(see 'kprobe-prof list'), or -e cpu");
}

/* By address, since names repeat. The link keeps the event, and its program runs on every CPU. */
static int link_single(const struct attachment *attachment, unsigned long address)
{
	struct perf_event_attr attr = {
		.type = (__u32)attachment->pmu_type, .kprobe_addr = address, .disabled = 1};
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = attachment->cookie);
	AUTO_CLOSE int event = perf_open_on_cpu(&attr, sched_getcpu());

	if (event < 0)
		return -1;
	return bpf_link_create(attachment->programs.single_fd, event, BPF_PERF_EVENT, &options);
}

/* Whether the failure is about the function, and not about this process or the machine. */
static bool is_refusal(int error_number)
{
	return error_number == EINVAL || error_number == ENOENT || error_number == EILSEQ ||
	       error_number == EBUSY || error_number == EADDRNOTAVAIL || error_number == ERANGE ||
	       error_number == EOPNOTSUPP;
}

/* kprobe.multi takes all of its functions or none, so a refused one is found by halving. */
static bool attach_range(struct attachment *attachment, size_t first, size_t count,
			 struct error *err)
{
	const unsigned long *addresses = attachment->addresses.items + first;
	int link = -1;

	errno = EINVAL;
	if (attachment->programs.multi_fd >= 0)
		link = link_multi(attachment->programs.multi_fd, addresses,
				  attachment->cookies.items, count);
	if (link < 0 && is_refusal(errno) && count == 1 && attachment->programs.single_fd >= 0 &&
	    attachment->pmu_type >= 0)
		link = link_single(attachment, *addresses);
	if (link >= 0) {
		attachment->links->fds.items[attachment->links->fds.count++] = link;
		return true;
	}
	if (!is_refusal(errno)) {
		error_errno(err, "cannot attach a kprobe to %s", attachment->names.items[first]);
		return diagnosis_explain(err);
	}
	if (count > 1)
		return attach_range(attachment, first, count / 2, err) &&
		       attach_range(attachment, first + count / 2, count - count / 2, err);
	name_list_add(&attachment->refused, attachment->names.items[first]);
	return true;
}

static bool choose_functions(struct attachment *attachment, const struct event *event,
			     struct error *err)
{
	bool has_multi = attachment->programs.multi_fd >= 0;
	size_t limit = has_multi ? MOST_MULTI_PROBES : MOST_SINGLE_PROBES;

	VEC_FOR_EACH(target, &event->kprobes->functions) {
		if (target->is_untraceable)
			name_list_add(&attachment->refused, target->name);
		else if (!VEC_PUSH(&attachment->names, target->name) ||
			 !VEC_PUSH(&attachment->addresses, target->address) ||
			 !VEC_PUSH(&attachment->cookies, attachment->cookie))
			return error_no_memory(err);
	}
	if (attachment->names.count > limit)
		return error_usage(err,
				   "'%s' matches %zu functions, and the limit is %zu%s; narrow the "
				   "glob",
				   event->name, attachment->names.count, limit,
				   has_multi ? "" : " on a kernel without kprobe.multi");
	return VEC_RESERVE(&attachment->links->fds, attachment->names.count) ||
	       error_no_memory(err);
}

static bool report_outcome(struct attachment *attachment, const struct event *event,
			   const struct warnings *warnings, struct error *err)
{
	struct name_list *refused = &attachment->refused;

	if (!attachment->links->fds.count)
		return error_set(
			err,
			"the kernel does not allow a kprobe on %s (notrace, noinstr or init "
			"code); probe a caller instead",
			name_list_finish(refused));
	if (refused->count)
		warnings_add(
			warnings,
			"%s: the kernel does not allow a kprobe on %zu of the %zu functions: %s",
			event->name, refused->count, event->kprobes->functions.count,
			name_list_finish(refused));
	return true;
}

struct kprobe_links *kprobes_attach(const struct event *event, struct kprobe_programs programs,
				    uint64_t cookie, const struct warnings *warnings,
				    struct error *err)
{
	AUTO(kprobes_detach) struct kprobe_links *links = calloc(1, sizeof(*links));
	struct attachment attachment = {programs, cookie, file_read_number(KPROBE_PMU_TYPE, -1),
					links, .refused.limit = NAMES_IN_WARNINGS};
	bool attached = (links || error_no_memory(err)) &&
			choose_functions(&attachment, event, err) &&
			(!attachment.names.count ||
			 attach_range(&attachment, 0, attachment.names.count, err)) &&
			report_outcome(&attachment, event, warnings, err);

	VEC_FREE(&attachment.names);
	VEC_FREE(&attachment.addresses);
	VEC_FREE(&attachment.cookies);
	return attached ? TAKE(links) : NULL;
}

void kprobes_detach(struct kprobe_links *links)
{
	if (!links)
		return;
	VEC_FOR_EACH(fd, &links->fds)
		close(*fd);
	VEC_FREE(&links->fds);
	free(links);
}
