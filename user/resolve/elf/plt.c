#include "resolve/elf/plt.h"

#include "arch/arch.h"
#include "resolve/elf/demangle.h"
#include "resolve/elf/relocations.h"

#define MAX_SECTION_SIZE (16 * MIB)
#define STUB_ALIGNMENT 4

static const char *const section_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

struct stub {
	uint64_t slot, address;
	size_t size;
};

typedef VEC(struct stub) stub_list;

DEFINE_ORDER(by_slot, struct stub, slot)

static bool decode_stubs(const struct arch *arch, const Elf_Data *code, uint64_t address,
			 stub_list *stubs)
{
	for (size_t at = 0; at < code->d_size;) {
		uint8_t bytes[PLT_STUB_WINDOW] = {0};
		size_t left = code->d_size - at;
		struct stub stub = {.address = address + at};

		memcpy(bytes, (const char *)code->d_buf + at, MIN(sizeof(bytes), left));
		stub.size = MIN(arch->decode_stub(bytes, stub.address, &stub.slot), left);
		if (stub.size && !VEC_PUSH(stubs, stub))
			return false;
		at += stub.size ?: STUB_ALIGNMENT;
	}
	return true;
}

static const char *target_of(const struct relocation_cursor *cursor, const GElf_Rela *relocation,
			     const struct function_table *functions, size_t *length)
{
	if (GELF_R_SYM(relocation->r_info))
		return relocation_symbol(cursor, relocation, length);

	/* An indirect function, such as strlen, whose symbol is at the code that chooses it. */
	uint64_t chooser = (uint64_t)relocation->r_addend;
	const struct function *function = function_table_find(functions, chooser);

	if (!function || function->start != chooser)
		return NULL;
	*length = strlen(function_name(functions, function));
	return function_name(functions, function);
}

static bool name_stubs(Elf *elf, stub_list *stubs, const struct function_table *functions,
		       struct function_table *named)
{
	struct relocation_cursor cursor = {elf};
	char name[FUNCTION_MAX_NAME_LENGTH + sizeof(PLT_SUFFIX)];
	GElf_Rela relocation;

	VEC_SORT(stubs, by_slot);
	while (stubs->count && relocations_next(&cursor, &relocation)) {
		size_t at = VEC_COUNT_BEFORE(stub, stubs, stub->slot < relocation.r_offset), length;

		for (struct stub *stub = stubs->items + at;
		     stub < stubs->items + stubs->count && stub->slot == relocation.r_offset &&
		     stub->size;
		     stub++) {
			const char *target = target_of(&cursor, &relocation, functions, &length);

			if (target) {
				snprintf(name, sizeof(name), "%.*s" PLT_SUFFIX, (int)length,
					 target);
				if (!function_table_add_named(named, stub->address, stub->size,
							      name, strlen(name)))
					return false;
			}
			stub->size = 0;
		}
	}
	return true;
}

bool plt_read(struct plt *plt, Elf *elf, const struct function_table *functions,
	      struct function_table *stubs)
{
	AUTO_VEC stub_list decoded = {0};
	GElf_Ehdr file;
	GElf_Shdr header;
	const struct arch *arch = gelf_getehdr(elf, &file) ? arch_of_machine(file.e_machine) : NULL;

	_Static_assert(ARRAY_SIZE(section_names) == ARRAY_SIZE(plt->sections), "one for each");
	for (size_t i = 0; arch && arch->decode_stub && i < ARRAY_SIZE(section_names); i++) {
		Elf_Scn *section = elf_file_section(elf, section_names[i]);

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    header.sh_size > MAX_SECTION_SIZE)
			continue;

		const Elf_Data *code = elf_file_data(section);

		plt->sections[i].address = header.sh_addr;
		plt->sections[i].size = header.sh_size;
		if (code && !decode_stubs(arch, code, header.sh_addr, &decoded))
			return false;
	}
	return name_stubs(elf, &decoded, functions, stubs);
}

bool plt_covers(const struct plt *plt, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(plt->sections); i++)
		if (address - plt->sections[i].address < plt->sections[i].size)
			return true;
	return false;
}
