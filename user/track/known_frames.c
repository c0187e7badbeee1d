#include "track/known_frames.h"

#include "util/basics.h"

static const char *const tracer_prefixes[] = {
	"bpf_trace_run",     "__bpf_trace_",	"__traceiter_",	      "perf_trace_",
	"trace_call_bpf",    "bpf_get_stack",	"__bpf_get_stack",    "__bpf_prog_run",
	"___bpf_prog_run",   "bpf_prog_run_",	"perf_call_bpf_",     "perf_syscall_enter",
	"perf_syscall_exit", "bpf_dispatcher_", "get_perf_callchain", "perf_callchain",
	"arch_stack_walk",
};

static const char *const interrupt_prefixes[] = {
	/* Every architecture */
	"__do_softirq",
	"handle_softirqs",
	"do_softirq",
	"irq_exit",
	"__irq_exit",
	"irq_enter",
	"handle_irq_event",
	"flush_smp_call_function_queue",
	/* x86-64 */
	"asm_common_interrupt",
	"asm_sysvec_",
	"asm_fred_entrypoint",
	"xen_do_hypervisor_callback",
	/* arm64 */
	"el1h_64_irq",
	"el1h_64_fiq",
	/* s390x */
	"do_io_irq",
	"do_ext_irq",
};

static bool is_one_of(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (name[0] == prefixes[i][0] && starts_with(name, prefixes[i]))
			return true;
	return false;
}

size_t count_tracer_frames(const struct profile *profile, const location_id *frames, size_t depth)
{
	size_t count = 0;

	for (size_t i = 0; i < depth; i++) {
		const struct profile_location *frame = profile_location(profile, frames[i]);

		if (frame->kind == CODE_BPF ||
		    is_one_of(profile_string(profile, frame->function), tracer_prefixes,
			      ARRAY_SIZE(tracer_prefixes)))
			count = i + 1;
		else if (frame->flags & LOCATION_NAMED)
			break;
	}
	return count;
}

bool has_interrupt_work(const struct profile *profile, const location_id *frames, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (is_one_of(
			    profile_string(profile, profile_location(profile, frames[i])->function),
			    interrupt_prefixes, ARRAY_SIZE(interrupt_prefixes)))
			return true;
	return false;
}
