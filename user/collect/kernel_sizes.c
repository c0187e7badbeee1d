#include "collect/kernel_sizes.h"

#include "collect/bpf_loading.h"

#include "describe.skel.h"

#include <bpf/bpf.h>

#define AT_START "+0x0/"

void kernel_sizes_clear(struct kernel_sizes *sizes)
{
	describe_bpf__destroy(sizes->bpf);
	sizes->bpf = NULL;
}

static bool load(struct kernel_sizes *sizes)
{
	if (!sizes->tried) {
		sizes->tried = true;
		sizes->bpf = describe_bpf__open_opts(bpf_loading_options());
		if (sizes->bpf && describe_bpf__load(sizes->bpf))
			kernel_sizes_clear(sizes);
	}
	return sizes->bpf;
}

uint64_t kernel_sizes_at(void *sizes, uint64_t address)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

	if (!load(sizes))
		return 0;

	const struct describe_bpf *bpf = ((struct kernel_sizes *)sizes)->bpf;

	if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.describe), &run) || run.retval)
		return 0;

	const char *size = strstr(bpf->bss->description, AT_START);

	return size ? strtoull(size + strlen(AT_START), NULL, 16) : 0;
}
