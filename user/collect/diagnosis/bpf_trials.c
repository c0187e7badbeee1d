#include "collect/diagnosis/bpf_trials.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"
#include "util/scope.h"

#define EXIT ((struct bpf_insn){BPF_JMP | BPF_EXIT})
/* Returning 0 would hide the event from other users of perf. */
#define PASS_ON 1

static int load(enum bpf_prog_type type, enum bpf_attach_type attach_type,
		const struct bpf_insn *code, size_t count, __u32 flags)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type,
		    .prog_flags = flags);

	bpf_loading_silence();

	int program = bpf_prog_load(type, "trial", "Dual BSD/GPL", code, count, &options);

	return MAX(program, -1);
}

int bpf_trial_load(enum bpf_prog_type type, enum bpf_attach_type attach_type)
{
	const struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = PASS_ON},
					EXIT};

	return load(type, attach_type, code, ARRAY_SIZE(code), 0);
}

bool bpf_trial_raw_tracepoint(const char *name)
{
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_RAW_TRACEPOINT, 0);
	AUTO_CLOSE int link = program < 0 ? -1 : bpf_raw_tracepoint_open(name, program);

	return link >= 0;
}

bool bpf_trial_helper(enum bpf_func_id helper)
{
	const struct bpf_insn code[] = {{BPF_JMP | BPF_CALL, .imm = helper}, EXIT};
	AUTO_CLOSE int program = load(BPF_PROG_TYPE_PERF_EVENT, 0, code, ARRAY_SIZE(code), 0);

	/* EACCES means wrong arguments, which the verifier checks only for a known helper. */
	return program >= 0 || errno == EACCES;
}

bool bpf_trial_sleeping(enum bpf_prog_type type)
{
	const struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0}, EXIT};
	AUTO_CLOSE int program = load(type, 0, code, ARRAY_SIZE(code), BPF_F_SLEEPABLE);

	return program >= 0;
}

bool bpf_trial_is_interpreted(void)
{
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_PERF_EVENT, 0);
	struct bpf_prog_info info = {0};
	__u32 size = sizeof(info);

	return program >= 0 && !bpf_obj_get_info_by_fd(program, &info, &size) &&
	       !info.jited_prog_len;
}
