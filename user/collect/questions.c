#include "collect/questions.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"
#include "util/scope.h"

#include <bpf/bpf.h>

#include "questions.skel.h"

void kernel_lookup_clear(struct kernel_lookup *lookup)
{
	questions_bpf__destroy(TAKE(lookup->bpf));
}

/* Loads only the named program, so that the refusal of one question spoils no other. */
static bool load(struct kernel_lookup *lookup, const char *name)
{
	struct bpf_program *program;

	if (lookup->tried)
		return lookup->bpf;
	lookup->tried = true;
	lookup->bpf = questions_bpf__open_opts(bpf_loading_options());
	if (!lookup->bpf)
		return false;
	bpf_object__for_each_program(program, lookup->bpf->obj)
		bpf_program__set_autoload(program, equals(bpf_program__name(program), name));
	if ((lookup->target && bpf_program__set_attach_target(lookup->bpf->progs.on_function_exit,
							      0, lookup->target)) ||
	    questions_bpf__load(lookup->bpf))
		kernel_lookup_clear(lookup);
	return lookup->bpf;
}

/* Runs the program once. Gives what it returned, or -1 if the kernel refused. */
static int ask(struct kernel_lookup *lookup, const char *name, uint64_t argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));

	if (!load(lookup, name))
		return -1;

	int fd = bpf_program__fd(bpf_object__find_program_by_name(lookup->bpf->obj, name));

	return bpf_prog_test_run_opts(fd, &run) ? -1 : (int)run.retval;
}

bool kernel_lookup_works(struct kernel_lookup *lookup)
{
	return load(lookup, "describe");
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
	return ask(lookup, "describe", address) == 0 &&
	       parse(lookup->bpf->bss->description, answer);
}

uint64_t kernel_lookup_size_at(void *lookup, uint64_t address)
{
	struct kernel_answer answer;

	return kernel_lookup_ask(lookup, address, &answer) && !answer.offset ? answer.size : 0;
}

bool kernel_list_syscalls(int perf_event, struct syscall_tracepoints *found)
{
	AUTO_CLEAR(kernel_lookup_clear) struct kernel_lookup lookup = {0};

	if (ask(&lookup, "list_syscalls", (uint64_t)perf_event) != 0)
		return false;
	memcpy(found->ids, lookup.bpf->bss->syscall_tracepoints, sizeof(found->ids));
	return true;
}

bool kernel_allows_fexit(const char *function)
{
	AUTO_CLEAR(kernel_lookup_clear) struct kernel_lookup trial = {.target = function};

	return load(&trial, "on_function_exit") && !questions_bpf__attach(trial.bpf);
}

bool kernel_preempts_tracepoints(void)
{
	static bool was_asked, answer;
	AUTO_CLEAR(kernel_lookup_clear) struct kernel_lookup mode = {0};
	AUTO_CLEAR(kernel_lookup_clear) struct kernel_lookup trial = {0};

	if (!was_asked && kernel_has_btf() && ask(&mode, "is_switched_off", 0) <= 0 &&
	    load(&trial, "on_syscall_exit") && !questions_bpf__attach(trial.bpf)) {
		/* Any system call sets the program off. */
		(void)getppid();
		answer = trial.bpf->bss->is_preemptible;
	}
	was_asked = true;
	return answer;
}
