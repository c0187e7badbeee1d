/*
 * hold_context [all|record]: makes a running profiler's last context on CPU 0 look held by a BPF
 * program; or all of them; or the last, by a program that has yet to fill in its record.
 */
#include "shared/collector_abi.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>

static void hold(struct cpu_state *cpu, const char *how)
{
	for (int i = strcmp(how, "all") == 0 ? 0 : CONTEXTS_PER_CPU - 1; i < CONTEXTS_PER_CPU; i++)
		cpu->contexts[i].sequence |= 1;
	for (int half = 0; half < 2 && strcmp(how, "record") == 0; half++)
		cpu->record_bytes[half] += sizeof(struct stack_record);
}

int main(int argc, char **argv)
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
		hold(cpu, argc > 1 ? argv[1] : "");
		status = 0;
	}
	return status;
}
