#include "arch/arch.h"

#include "util/basics.h"

extern const struct arch arch_x86_64, arch_aarch64, arch_s390x, arch_powerpc64le;
static const struct arch *const archs[] = {&arch_x86_64, &arch_aarch64, &arch_s390x,
					   &arch_powerpc64le};

const struct arch *arch_native(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(archs); i++)
		if (equals(archs[i]->name, KPROBE_PROF_ARCH))
			return archs[i];
	return NULL;
}

const struct arch *arch_of_machine(unsigned int machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(archs); i++)
		if (archs[i]->elf_machine == machine)
			return archs[i];
	return NULL;
}

unsigned int arch_function_roles(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(archs); i++)
		for (const struct special_function *known = archs[i]->special_functions;
		     known->name; known++)
			if (*known->name == '*'
				    ? ends_with(name, known->name + 1)
				    : *known->name == *name && starts_with(name, known->name))
				return known->roles;
	return 0;
}

unsigned int instruction_traits(unsigned int machine, const uint8_t before[INSTRUCTION_WINDOW],
				const uint8_t after[INSTRUCTION_WINDOW])
{
	for (size_t i = 0; machine && i < ARRAY_SIZE(archs); i++)
		if (machine == archs[i]->elf_machine || machine == archs[i]->elf_machine_32)
			return archs[i]->site_traits(before + INSTRUCTION_WINDOW, after);
	return SITE_AFTER_CALL;
}
