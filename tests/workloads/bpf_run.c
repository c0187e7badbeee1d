/* bpf_run OBJECT RUNS: loads an object's socket filter, runs it that often, and unloads it. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/if_ether.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: bpf_run OBJECT RUNS");

	struct bpf_object *object = bpf_object__open(argv[1]);
	char packet[ETH_ZLEN] = {0};

	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);

	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet, .data_size_in = sizeof(packet),
		    .repeat = (int)strtol(argv[2], NULL, 10));

	if (bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(object, NULL)), &run))
		err(1, "cannot run %s", argv[1]);
	bpf_object__close(object);
	return 0;
}
