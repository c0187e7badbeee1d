/* Reports each module that comes or goes, and splits the stacks before from those after. */
#include "core/environment.h"
#include "core/generations.h"
#include "shared/module_event.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 * 1024);
} module_events SEC(".maps");

/* Where struct module has its name. A relocation would cost a second parse of BTF. */
const volatile __u32 name_offset = 0;

__u64 lost_events = 0;

static __always_inline int report(const struct bpf_raw_tracepoint_args *context, bool is_load)
{
	struct code_generations *current = current_generations();
	struct module_event event = {.time_ns = bpf_ktime_get_ns(), .is_load = is_load};

	if (current)
		__sync_fetch_and_add(&current->kernel, 1);
	bpf_probe_read_kernel_str(event.name, sizeof(event.name),
				  (const char *)context->args[0] + name_offset);
	if (bpf_ringbuf_output(&module_events, &event, sizeof(event), 0))
		__sync_fetch_and_add(&lost_events, 1);
	return 0;
}

SEC("raw_tp/module_load")
int on_module_load(const struct bpf_raw_tracepoint_args *context)
{
	return report(context, true);
}

SEC("raw_tp/module_free")
int on_module_free(const struct bpf_raw_tracepoint_args *context)
{
	return report(context, false);
}
