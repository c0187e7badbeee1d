#include "collect/kernel_unwinder.h"

bool kernel_unwinder_prepare(struct profile_bpf *bpf, const struct collect_config *config,
			     const struct kernel_code *code, struct error *err)
{
	(void)bpf;
	(void)code;
	return config->kernel_unwinder == KERNEL_UNWINDER_AUTO ||
	       config->kernel_unwinder == KERNEL_UNWINDER_KERNEL ||
	       error_set(err, "there is no cached unwinder here; use --kernel-unwinder kernel");
}
