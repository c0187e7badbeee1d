/* The options that say which kernel resolve, decode, segments and snapshot read. */
#pragma once

#include "cli/options.h"
#include "resolve/log/kernel_lines.h"

struct kernel_options {
	struct kpr_options library;
	char anchor_name[64];
	bool lines, debuginfod;
	string_list module_files;
};

/* --sysroot, --kallsyms, --modules, --kcore, --vmlinux */
extern const struct option_spec kernel_option_specs[];
/* --anchor */
extern const struct option_spec anchor_option_specs[];
/* --lines, --ko, --debuginfod */
extern const struct option_spec kernel_line_option_specs[];

/* The running kernel, with warnings on standard error. */
struct kernel_options kernel_options_default(void);
/* Which of the program file's capabilities may be used to read that kernel. */
uint64_t kernel_options_capabilities(const struct kernel_options *options);

struct kpr_resolver *kernel_options_open(const struct kernel_options *options, struct error *err);

/* All zeroes is a closed one. It cannot be copied. */
struct named_kernel {
	struct kpr_resolver *resolver;
	struct kernel_lines *lines; /* NULL unless the options ask for them */
	struct kernel_lines room_for_lines;
};

/* It needs closing whatever the result. It is for the caller to warn of link addresses. */
bool named_kernel_open(struct named_kernel *kernel, const struct kernel_options *options,
		       struct error *err);
void named_kernel_close(struct named_kernel *kernel);

/* read(2), but first sends what is printed: the writer may wait for an answer before it goes on. */
ssize_t flush_and_read(int fd, const char *name, char *buffer, size_t size, struct error *err);

/* Prints a name from one of the kernel's files, as text only. */
void print_untrusted(const char *name);
