#include "track/kernel/kernel_lookup.h"

#include "collect/bpf_loading.h"

#include "describe.skel.h"

#include <bpf/bpf.h>

void describer_clear(struct describer *describer)
{
	describe_bpf__destroy(describer->bpf);
	describer->bpf = NULL;
}

bool describer_works(struct describer *describer)
{
	if (!describer->tried) {
		describer->tried = true;
		describer->bpf = describe_bpf__open_opts(bpf_loading_options());
		if (describer->bpf && describe_bpf__load(describer->bpf))
			describer_clear(describer);
	}
	return describer->bpf;
}

/* NAME+0xOFFSET/0xSIZE, and perhaps " [MODULE]". */
static bool parse(char *text, struct description *answer)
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

bool describer_ask(struct describer *describer, uint64_t address, struct description *answer)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

	return describer_works(describer) &&
	       !bpf_prog_test_run_opts(bpf_program__fd(describer->bpf->progs.describe), &run) &&
	       !run.retval && parse(describer->bpf->bss->description, answer);
}

uint64_t describer_size_at(void *describer, uint64_t address)
{
	struct description answer;

	return describer_ask(describer, address, &answer) && !answer.offset ? answer.size : 0;
}
