#include "resolve/dwarf/untrusted_dwarf.h"

#include "resolve/elf/elf_file.h"

#include <endian.h>

/* An old-style compressed section starts with this, and then its size in big-endian order. */
#define ZDEBUG_MAGIC "ZLIB"

typedef bool section_check(Elf_Scn *section, const GElf_Shdr *header, const char *name,
			   size_t *bytes);

static bool check_debug_sections(Elf *elf, section_check *check, size_t *bytes)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name || (strstr(name, "debug") && !check(section, &header, name, bytes)))
			return false;
	}
	return true;
}

static uint64_t decompressed_size(Elf_Scn *section, const GElf_Shdr *header, const char *name)
{
	GElf_Chdr compression;
	uint64_t size;

	if (header->sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section, &compression) ? compression.ch_size : 0;

	const Elf_Data *data = starts_with(name, ".z") ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf || data->d_size < strlen(ZDEBUG_MAGIC) + sizeof(size))
		return 0;
	memcpy(&size, (const char *)data->d_buf + strlen(ZDEBUG_MAGIC), sizeof(size));
	return be64toh(size);
}

static bool spend(size_t *bytes, uint64_t more)
{
	if (more > UNTRUSTED_DWARF_MAX_BYTES - *bytes)
		return false;
	*bytes += more;
	return true;
}

/* libdw reads and decompresses every debug section as it starts. */
static bool fits(Elf_Scn *section, const GElf_Shdr *header, const char *name, size_t *bytes)
{
	return spend(bytes, header->sh_size) &&
	       spend(bytes, decompressed_size(section, header, name));
}

/* libdw 0.188 takes it on trust that a table of strings ends with a NUL. */
static bool ends_its_strings(Elf_Scn *section, const GElf_Shdr *header, const char *name,
			     size_t *bytes)
{
	bool holds_strings = ends_with(name, "_str") || ends_with(name, "_str.dwo");
	const Elf_Data *data = holds_strings ? elf_getdata(section, NULL) : NULL;

	(void)header, (void)bytes;
	return !data || !data->d_buf || !data->d_size ||
	       !((const char *)data->d_buf)[data->d_size - 1];
}

Dwarf *untrusted_dwarf_begin(Elf *elf, size_t *bytes)
{
	/* These lookups also refuse an oversized table of section names. */
	if ((!elf_file_section(elf, ".debug_info") && !elf_file_section(elf, ".zdebug_info")) ||
	    !check_debug_sections(elf, fits, bytes))
		return NULL;

	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf && check_debug_sections(elf, ends_its_strings, bytes))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}
