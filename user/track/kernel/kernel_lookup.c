#include "track/kernel/kernel_lookup.h"

#include "collect/bpf_loading.h"

#include "describe.skel.h"

#include <bpf/bpf.h>

void kernel_lookup_clear(struct kernel_lookup *lookup)
{
	describe_bpf__destroy(lookup->bpf);
	lookup->bpf = NULL;
}

bool kernel_lookup_works(struct kernel_lookup *lookup)
{
	if (!lookup->tried) {
		lookup->tried = true;
		lookup->bpf = describe_bpf__open_opts(bpf_loading_options());
		if (lookup->bpf && describe_bpf__load(lookup->bpf))
			kernel_lookup_clear(lookup);
	}
	return lookup->bpf;
}

/* NAME+0xOFFSET/0xSIZE, and perhaps " [MODULE]". */
static bool parse(char *text, struct kernel_answer *answer)
{
	char *rest = strrchr(text, '+');

	if (!rest)
		return false;
	*rest = '\0';
	answer->name = text;
	answer->offset = strtoull(rest + 1, &rest, 16);
	if (*rest != '/')
		return false;
	answer->size = strtoull(rest + 1, &rest, 16);
	rest += strspn(rest, " [");
	answer->module = strsep(&rest, "]");
	return true;
}

bool kernel_lookup_ask(struct kernel_lookup *lookup, uint64_t address, struct kernel_answer *answer)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

	return kernel_lookup_works(lookup) &&
	       !bpf_prog_test_run_opts(bpf_program__fd(lookup->bpf->progs.describe), &run) &&
	       !run.retval && parse(lookup->bpf->bss->description, answer);
}

uint64_t kernel_lookup_size_at(void *lookup, uint64_t address)
{
	struct kernel_answer answer;

	return kernel_lookup_ask(lookup, address, &answer) && !answer.offset ? answer.size : 0;
}
