/*
 * bpf_churn COUNT MILLISECONDS: loads, runs and unloads BPF programs in turn, and prints the
 * address of each. Program N is named spin_N_longer_than_an_object_name, and runs in a thread named
 * run_N.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <err.h>
#include <linux/if_ether.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SPINS 500
#define SECOND_FUNCTION 7
#define RUNS_PER_CALL 50

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Gives the function's type ID. */
static int describe_function(struct btf *btf, int number)
{
	char name[64];
	int integer = btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);

	snprintf(name, sizeof(name), "spin_%d_longer_than_an_object_name", number);
	return btf__add_func(btf, name, BTF_FUNC_STATIC, btf__add_func_proto(btf, integer));
}

static int load_program(int number)
{
	const struct bpf_insn code[] = {
		{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1, .imm = SPINS},
		{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = -1},
		/* Slow, so that few interrupts find a prologue, from which no unwinder gets out. */
		{BPF_ALU64 | BPF_DIV | BPF_K, BPF_REG_2, .imm = 1},
		{BPF_ALU64 | BPF_SUB | BPF_K, BPF_REG_1, .imm = 1},
		{BPF_JMP | BPF_JNE | BPF_K, BPF_REG_1, .off = -3},
		{BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1},
		{BPF_JMP | BPF_EXIT},
		/* A second function of the same name: with one, the first's tag is not the
		   program's. */
		[SECOND_FUNCTION] = {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = number},
		{BPF_JMP | BPF_EXIT},
	};
	struct btf *btf = btf__new_empty();

	if (!btf)
		err(1, "cannot make BTF");

	uint32_t type = (uint32_t)describe_function(btf, number);
	struct bpf_func_info functions[] = {{0, type}, {SECOND_FUNCTION, type}};

	if (btf__load_into_kernel(btf))
		err(1, "cannot load BTF");

	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_btf_fd = (uint32_t)btf__fd(btf),
		    .func_info = functions, .func_info_cnt = 2,
		    .func_info_rec_size = sizeof(functions[0]));
	int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, "spin", "Dual BSD/GPL", code,
			       sizeof(code) / sizeof(code[0]), &options);

	if (fd < 0)
		err(1, "cannot load a program");
	btf__free(btf);
	return fd;
}

static void print_range(int fd)
{
	uint64_t address = 0;
	uint32_t length = 0;
	struct bpf_prog_info info = {.nr_jited_func_lens = 1,
				     .jited_func_lens = (uintptr_t)&length,
				     .nr_jited_ksyms = 1,
				     .jited_ksyms = (uintptr_t)&address};
	uint32_t size = sizeof(info);

	if (bpf_obj_get_info_by_fd(fd, &info, &size))
		err(1, "cannot ask about the program");
	printf("loaded %jx %u\n", (uintmax_t)address, length);
	fflush(stdout);
}

static void run_program(int fd, int number, long milliseconds)
{
	char name[16], packet[ETH_ZLEN] = {0};

	snprintf(name, sizeof(name), "run_%d", number);
	prctl(PR_SET_NAME, name);
	for (long end = now_ms() + milliseconds; now_ms() < end;) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet,
			    .data_size_in = sizeof(packet), .repeat = RUNS_PER_CALL);

		if (bpf_prog_test_run_opts(fd, &run))
			err(1, "cannot run the program");
	}
	prctl(PR_SET_NAME, "bpf_churn");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: bpf_churn COUNT MILLISECONDS");
	for (int number = 0; number < strtol(argv[1], NULL, 10); number++) {
		int fd = load_program(number);

		print_range(fd);
		run_program(fd, number, strtol(argv[2], NULL, 10));
		close(fd);
	}
	return 0;
}
