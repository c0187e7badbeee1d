/*
 * Source: the running kernel's BPF program info, which has true lengths and does not heed
 * bpf_jit_harden or bpf_jit_kallsyms. Without CAP_SYS_ADMIN it seems to hold no program.
 */
#pragma once

#include "resolve/kernel/code_segment.h"

/* `listed` (or NULL) is what kallsyms has for BPF; it saves reading the names out of BTF. */
bool bpf_programs_read(const struct symbol_list *listed, code_segments *segments,
		       struct error *err);

/* Opens the program with the next ID above `*id`, and stores that; -1 if there is none. */
int bpf_programs_open_next(uint32_t *id);

/* A snapshot keeps them in bpf-functions, as lines of "HEX_ADDRESS DECIMAL_LENGTH NAME". */
bool bpf_functions_read(const char *path, const struct warnings *warnings, code_segments *segments,
			struct error *err);
/* Each segment is one function. */
void bpf_functions_write(const code_segments *segments, FILE *file);
