/* hold_context: makes a running profiler's last context on CPU 0 look held by a BPF program. */
#include "shared/collector_abi.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>

int main(void)
{
	int status = 1;

	for (__u32 id = 0; !bpf_map_get_next_id(id, &id);) {
		struct bpf_map_info info = {0};
		__u32 size = sizeof(info);
		int fd = bpf_map_get_fd_by_id(id);

		if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) ||
		    strcmp(info.name, "cpu_states") != 0)
			continue;

		struct cpu_state *cpu =
			mmap(NULL, sizeof(*cpu), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (cpu == MAP_FAILED)
			return 1;
		cpu->contexts[CONTEXTS_PER_CPU - 1].sequence |= 1;
		status = 0;
	}
	return status;
}
