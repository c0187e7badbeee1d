#include "collect/preemption.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <fnmatch.h>

#include "preemption.skel.h"

#define LONGEST_COMMAND_LINE (64 * KIB)

DEFINE_AUTO(struct preemption_bpf *, preemption_bpf__destroy)

static bool booted_without_preemption(void)
{
	struct error ignored;
	AUTO_FREE char *line = file_read("/proc/cmdline", LONGEST_COMMAND_LINE, NULL, &ignored);
	bool without = false;
	char *rest = line;

	for (const char *word; (word = strsep(&rest, " \n"));)
		if (starts_with(word, "preempt="))
			without = equals(word, "preempt=none") || equals(word, "preempt=voluntary");
	return without;
}

bool kernel_preempts_tracepoints(void)
{
	if (!kernel_has_btf() || booted_without_preemption())
		return false;

	AUTO(preemption_bpf__destroy)
	struct preemption_bpf *bpf = preemption_bpf__open_opts(bpf_loading_options());

	if (!bpf || preemption_bpf__load(bpf) || preemption_bpf__attach(bpf))
		return false;
	/* Any system call sets the program off. */
	(void)getppid();
	return bpf->bss->is_preemptible;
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
