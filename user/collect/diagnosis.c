#include "collect/diagnosis.h"

#include "collect/bpf_trials.h"
#include "collect/perf_open.h"
#include "collect/restrictions.h"
#include "util/scope.h"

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
