/* The options that say which kernel resolve, segments and snapshot read. */
#pragma once

#include "cli/options.h"
#include "kprobe-resolve.h"
#include "util/scope.h"

struct kernel_options {
	struct kpr_options library;
	char anchor_name[64];
};

/* --sysroot, --kallsyms, --modules, --kcore, --vmlinux */
extern const struct option_spec kernel_option_specs[];
/* --anchor */
extern const struct option_spec anchor_option_specs[];

/* The running kernel, with warnings on standard error. */
struct kernel_options kernel_options_default(void);
/* Which of the program file's capabilities may be used to read that kernel. */
uint64_t kernel_options_capabilities(const struct kernel_options *options);

struct kpr_resolver *kernel_options_open(const struct kernel_options *options, struct error *err);
DEFINE_AUTO(struct kpr_resolver *, kpr_close)

/* Prints a name from one of the kernel's files, as text only. */
void print_untrusted(const char *name);
