#include "collect/preemption.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"
#include "util/scope.h"

#include <bpf/bpf.h>
#include <fnmatch.h>

#include "preemption.skel.h"

DEFINE_AUTO(struct preemption_bpf *, preemption_bpf__destroy)

static bool is_switched_off(const struct preemption_bpf *bpf)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	return !bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.is_switched_off), &run) &&
	       run.retval;
}

static bool find_out(void)
{
	if (!kernel_has_btf())
		return false;

	AUTO(preemption_bpf__destroy)
	struct preemption_bpf *bpf = preemption_bpf__open_opts(bpf_loading_options());

	if (!bpf || preemption_bpf__load(bpf) || is_switched_off(bpf) ||
	    preemption_bpf__attach(bpf))
		return false;
	/* Any system call sets the program off. */
	(void)getppid();
	return bpf->bss->is_preemptible;
}

bool kernel_preempts_tracepoints(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = find_out();
	return answer;
}

bool tracepoint_can_be_preempted(const char *bare_name)
{
	/* Under a run queue's or a timer's lock, in an interrupt, or in the idle task. */
	static const char *const never[] = {
		"sched_switch",	 "sched_wak*",	   "sched_stat_*",     "sched_migrate_task",
		"hrtimer_start", "hrtimer_cancel", "hrtimer_expire_*", "irq_handler_*",
		"softirq_*",	 "local_timer_*",  "call_function_*",  "reschedule_*",
		"ipi_entry",	 "ipi_exit",	   "nmi_handler",      "cpu_idle",
	};

	for (size_t i = 0; i < ARRAY_SIZE(never); i++)
		if (!fnmatch(never[i], bare_name, 0))
			return false;
	return true;
}
