/* Where a kernel's files are: under a saved root, or under "" for the running kernel. */
#pragma once

#include "resolve/build_id.h"

#include <limits.h>
#include <stdbool.h>

#define SYSROOT_KALLSYMS "/proc/kallsyms"
#define SYSROOT_MODULES "/proc/modules"
#define SYSROOT_KCORE "/proc/kcore"
#define SYSROOT_VERSION "/proc/version"
#define SYSROOT_NOTES "/sys/kernel/notes"
/* Only in a snapshot. */
#define SYSROOT_BPF_FUNCTIONS "/bpf-functions"
#define SYSROOT_VMLINUX "/vmlinux"

struct path {
	char text[PATH_MAX];
};

/* "" if it would be too long, which no file is called. */
struct path sysroot_path(const char *root, const char *file);

/* What tells one build of the kernel from another. Either part may be "". */
struct kernel_identity {
	char release[128];
	struct build_id build_id;
};

struct kernel_identity sysroot_identity(const char *root);
/* False where the release is not known. */
bool kernel_is_older_than(const struct kernel_identity *kernel, unsigned long major,
			  unsigned long minor);
