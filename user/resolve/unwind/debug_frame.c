#include "resolve/unwind/debug_frame.h"

#include "resolve/elf/elf_file.h"

#include <elfutils/libdw.h>

struct moved_cie {
	uint64_t old_offset, offset;
};

typedef VEC(struct moved_cie) cie_list;

static Elf_Data *read_section(Elf *elf)
{
	Elf_Scn *section = elf_file_section(elf, ".debug_frame");
	GElf_Shdr header;
	GElf_Chdr compression;

	if (!gelf_getshdr(section, &header) || header.sh_size > ELF_MAX_SECTION_SIZE)
		return NULL;
	if ((header.sh_flags & SHF_COMPRESSED) &&
	    (!gelf_getchdr(section, &compression) || compression.ch_size > ELF_MAX_SECTION_SIZE ||
	     elf_compress(section, 0, 0) < 0))
		return NULL;
	return elf_file_data(section);
}

/* An entry is its length, a word that is 0 or leads back to its CIE, and its body. */
static bool add_entry(frame_bytes *frames, uint32_t to_cie, const uint8_t *body, const uint8_t *end)
{
	size_t size = (size_t)(end - body);
	uint32_t header[] = {(uint32_t)(sizeof(to_cie) + size), to_cie};

	if (!VEC_RESERVE(frames, frames->count + sizeof(header) + size))
		return false;
	memcpy(frames->items + frames->count, header, sizeof(header));
	memcpy(frames->items + frames->count + sizeof(header), body, size);
	frames->count += sizeof(header) + size;
	return true;
}

static bool add_cie(frame_bytes *frames, cie_list *cies, uint64_t offset, const Dwarf_CIE *cie)
{
	/* The body starts with the version, which libdw takes in either section. */
	const uint8_t *body = (const uint8_t *)cie->augmentation - 1;

	return VEC_PUSH(cies, (struct moved_cie){offset, frames->count}) &&
	       add_entry(frames, 0, body, cie->initial_instructions_end);
}

/* Linkers keep the entries of functions that they discard, at address 0 or at the very top. */
static bool is_discarded(const Dwarf_FDE *fde)
{
	int64_t function = 0;

	if (fde->end - fde->start >= (ptrdiff_t)sizeof(function))
		memcpy(&function, fde->start, sizeof(function));
	return function <= 0;
}

static bool add_fde(frame_bytes *frames, const cie_list *cies, const Dwarf_FDE *fde)
{
	size_t at = VEC_COUNT_BEFORE(cie, cies, cie->old_offset < fde->CIE_pointer);

	if (at == cies->count || cies->items[at].old_offset != fde->CIE_pointer ||
	    is_discarded(fde))
		return true;
	return add_entry(frames,
			 (uint32_t)(frames->count + sizeof(uint32_t) - cies->items[at].offset),
			 fde->start, fde->end);
}

bool debug_frame_rewrite(Elf *elf, frame_bytes *frames)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
	Elf_Data *section = read_section(elf);
	AUTO_VEC cie_list cies = {0};

	for (Dwarf_Off offset = 0, next; section && offset < section->d_size; offset = next) {
		Dwarf_CFI_Entry entry;

		next = offset;

		int status = dwarf_next_cfi(ident, section, false, offset, &next, &entry);

		if (next <= offset || next > section->d_size)
			break;
		if (!status &&
		    !(dwarf_cfi_cie_p(&entry) ? add_cie(frames, &cies, offset, &entry.cie)
					      : add_fde(frames, &cies, &entry.fde)))
			return false;
	}
	return cies.count;
}
