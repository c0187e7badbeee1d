/* Prints the kernel's own %pS for each hex address on standard input. It shares no code with us. */
#include <bpf/bpf.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT_SIZE 1024
#define LOAD_MAP_VALUE(reg, fd) \
	{BPF_LD | BPF_DW | BPF_IMM, reg, BPF_PSEUDO_MAP_VALUE, .imm = (fd)}, \
	{ \
		0 \
	}

static const uint32_t only_key = 0;

static int make_text(uint32_t flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = flags);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(only_key), TEXT_SIZE, 1, &options);

	if (fd < 0)
		err(1, "cannot create a map");
	return fd;
}

static int load_program(int answer)
{
	static const char text[TEXT_SIZE] = "%pS";
	int format = make_text(BPF_F_RDONLY_PROG);
	const struct bpf_insn code[] = {
		{BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1},
		{BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, .off = -8},
		LOAD_MAP_VALUE(BPF_REG_1, answer),
		{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = TEXT_SIZE},
		LOAD_MAP_VALUE(BPF_REG_3, format),
		{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10},
		{BPF_ALU64 | BPF_ADD, BPF_REG_4, .imm = -8},
		{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_5, .imm = 8},
		{BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf},
		{BPF_JMP | BPF_EXIT},
	};

	if (bpf_map_update_elem(format, &only_key, text, 0) || bpf_map_freeze(format))
		err(1, "cannot store the format");
	return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "kernel_says", "Dual BSD/GPL", code,
			     sizeof(code) / sizeof(code[0]), NULL);
}

int main(void)
{
	int answer = make_text(0), program = load_program(answer);
	char text[TEXT_SIZE];

	if (program < 0)
		err(1, "cannot load the program");
	while (fgets(text, sizeof(text), stdin)) {
		uint64_t address = strtoull(text, NULL, 16);
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address,
			    .ctx_size_in = sizeof(address));

		if (bpf_prog_test_run_opts(program, &run) ||
		    bpf_map_lookup_elem(answer, &only_key, text))
			err(1, "cannot ask the kernel");
		puts(text);
	}
	return 0;
}
