/* Finds the module that an instruction is in, and that module's ORC table. */
#pragma once

#include "module.h"
#include "stacks/unwind/rules.h"

#define MODULES_PER_BATCH 32
#define MAX_MODULE_BATCHES 32
#define MODULE_NOT_KNOWN 0
#define NO_MODULE 1

/* A direct load, if the kernel has them. It cannot fault, even if the module has been freed. */
#define MODULE_WORD(field) kernel_word((__u64)__builtin_preserve_access_index(&(field)))

static __always_inline bool module_is_live(const struct module *module)
{
	return (__u32)MODULE_WORD(module->state) == MODULE_STATE_LIVE;
}

/* Not its init text, which is freed without notice. */
static __always_inline bool module_has_text(const struct module *module, __u64 instruction)
{
	const struct module___in_one_block *older = (const void *)module;

	if (bpf_core_field_exists(older->core_layout))
		return instruction - MODULE_WORD(older->core_layout.base) <
		       (__u32)MODULE_WORD(older->core_layout.text_size);
	return instruction - MODULE_WORD(module->mem[0].base) <
	       (__u32)MODULE_WORD(module->mem[0].size);
}

static __always_inline struct orc_table table_of_module(const struct module *module)
{
	return (struct orc_table){MODULE_WORD(module->arch.orc_unwind_ip),
				  MODULE_WORD(module->arch.orc_unwind),
				  (__u32)MODULE_WORD(module->arch.num_orcs)};
}

struct module_search {
	__u64 instruction;
	__u64 link; /* in the list; its head once every module has been seen */
	__u64 answer; /* so far */
};

/* True when the search is over. */
__noinline bool search_some_modules(struct module_search *search)
{
	if (!unwinder_settings.module_list || !search)
		return true;
#pragma nounroll
	for (int i = 0; i < MODULES_PER_BATCH; i++) {
		search->link = kernel_word(search->link);
		if (search->link == unwinder_settings.module_list || !search->link)
			return true;

		const struct module *module =
			(const void *)(search->link - bpf_core_field_offset(struct module, list));

		/* One that is coming or going may run code that we cannot place. */
		if (!module_is_live(module)) {
			search->answer = MODULE_NOT_KNOWN;
		} else if (module_has_text(module, search->instruction)) {
			search->answer = (__u64)module;
			return true;
		}
	}
	return false;
}

/* The address of the instruction's module, NO_MODULE or MODULE_NOT_KNOWN. */
static __always_inline __u64 find_module(__u64 instruction)
{
	struct module_search search = {.instruction = instruction,
				       .link = unwinder_settings.module_list,
				       .answer = NO_MODULE};

#pragma nounroll
	for (int batch = 0; batch < MAX_MODULE_BATCHES; batch++)
		if (search_some_modules(&search))
			break;
	return search.answer > NO_MODULE || search.link == unwinder_settings.module_list
		       ? search.answer
		       : MODULE_NOT_KNOWN;
}
