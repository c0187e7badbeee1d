#include "collect/diagnosis/diagnosis.h"

#include "collect/bpf_loading.h"
#include "collect/diagnosis/bpf_trials.h"
#include "collect/diagnosis/restrictions.h"
#include "collect/perf_open.h"
#include "resolve/kernel/kallsyms.h"
#include "util/scope.h"

#include <linux/capability.h>
#include <sched.h>

bool diagnosis_explain(struct error *err)
{
	struct restrictions restrictions;

	restrictions_read(&restrictions);
	restrictions_explain(&restrictions, err);
	return false;
}

static bool try_loading(struct error *err)
{
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_PERF_EVENT, 0);

	if (program >= 0)
		return true;
	if (errno == EINVAL)
		return error_set(err,
				 "this kernel has no BPF tracing; use one with CONFIG_BPF_EVENTS");
	error_errno(err, "cannot load a BPF program");
	return diagnosis_explain(err);
}

bool diagnosis_try_bpf(struct error *err)
{
	if (!try_loading(err))
		return false;
	if (!bpf_trial_helper(BPF_FUNC_get_attach_cookie))
		return error_set(
			err, "this kernel's BPF has no attach cookies; use Linux 5.15 or later");
	return bpf_trial_helper(BPF_FUNC_probe_read_kernel) ||
	       error_set(err,
			 "BPF may not read kernel memory, because the kernel is locked down for "
			 "confidentiality; boot it with lockdown=integrity");
}

bool diagnosis_try_perf_events(struct error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .disabled = 1};
	AUTO_CLOSE int event = perf_open_on_cpu(&attr, sched_getcpu());

	if (event >= 0)
		return true;
	error_errno(err, "cannot open a perf event");
	return diagnosis_explain(err);
}

bool diagnosis_can_profile(struct error *err)
{
	return diagnosis_try_bpf(err) && diagnosis_try_perf_events(err);
}

bool diagnosis_try_addresses(struct error *err)
{
	struct kallsyms_request request = {
		.path = "/proc/kallsyms", .is_live = true, .skip_core = true};
	struct kallsyms kallsyms = {0};
	bool visible = kallsyms_read(&request, &kallsyms, err);

	kallsyms_clear(&kallsyms);
	return visible;
}

bool diagnosis_try_btf(struct error *err)
{
	return kernel_has_btf() ||
	       error_set(err, "there is no /sys/kernel/btf/vmlinux; use a kernel with "
			      "CONFIG_DEBUG_INFO_BTF, and mount /sys");
}

bool diagnosis_try_listing_programs(struct error *err)
{
	__u32 id;

	return bpf_prog_get_next_id(0, &id) == 0 || errno == ENOENT ||
	       error_set(err, "this process may not list BPF programs; run as root, or add "
			      "CAP_SYS_ADMIN");
}

bool diagnosis_try_reading_processes(struct error *err)
{
	struct restrictions restrictions;

	restrictions_read(&restrictions);
	return restrictions_allow(&restrictions, CAP_SYS_PTRACE) ||
	       error_set(err, "this process may not read their mappings; run as root, or add "
			      "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}
