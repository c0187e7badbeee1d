/* map_updates COUNT: short bursts inside a BPF map system call, where the kernel drops samples. */
#include "util/basics.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <unistd.h>

#define PAUSE_US 3000

int main(int argc, char **argv)
{
	static char value[2 * MIB];
	__u32 key = 0;
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "large", sizeof(key), sizeof(value), 1, NULL);

	if (argc != 2 || map < 0)
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		if (bpf_map_update_elem(map, &key, value, 0))
			return 1;
		usleep(PAUSE_US);
	}
	return 0;
}
