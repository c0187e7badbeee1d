/* How the kernel remembers the return addresses that it has replaced in a user stack. */
#pragma once

#include "memory.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct return_instance {
	unsigned long stack, orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	struct return_instance *return_instances;
};

#pragma clang attribute pop
