/* under_fexit FUNCTION COMMAND...: runs the command while a BPF trampoline wraps the function. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K}, {BPF_JMP | BPF_EXIT}};

	if (argc < 3)
		errx(2, "usage: under_fexit FUNCTION COMMAND...");

	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FEXIT,
		    .attach_btf_id = libbpf_find_vmlinux_btf_id(argv[1], BPF_TRACE_FEXIT));
	int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "wrap", "Dual BSD/GPL", code,
				    sizeof(code) / sizeof(code[0]), &options);
	int link = program < 0 ? -1 : bpf_raw_tracepoint_open(NULL, program);

	if (link < 0 || fcntl(link, F_SETFD, 0))
		err(1, "cannot wrap %s", argv[1]);
	execvp(argv[2], argv + 2);
	err(1, "cannot run %s", argv[2]);
}
