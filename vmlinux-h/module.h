/* Where a module's code is, and its ORC table. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum module_state {
	MODULE_STATE_LIVE,
};

struct list_head {
	struct list_head *next;
};

struct mod_arch_specific {
	unsigned int num_orcs;
	int *orc_unwind_ip;
	void *orc_unwind;
};

struct module_memory {
	void *base;
	unsigned int size;
};

struct module {
	enum module_state state;
	struct list_head list;
	struct module_memory mem[1]; /* the first is the text */
	struct mod_arch_specific arch;
};

struct module_layout {
	void *base;
	unsigned int text_size;
};

/* Before Linux 6.4. */
struct module___in_one_block {
	struct module_layout core_layout;
};

#pragma clang attribute pop
