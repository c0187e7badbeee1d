#include "resolve/elf/elf_file.h"

#include <fcntl.h>

#define MAX_SECTION_NAMES_SIZE (16 * MIB)

union elf_header {
	unsigned char ident[EI_NIDENT];
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

/*
 * Counts that do not fit the header are kept elsewhere, and libelf allocates for them at once. No
 * linked file needs that. Both tests read the same in either byte order.
 */
static bool has_plain_counts(const union elf_header *header)
{
	if (header->ident[EI_CLASS] == ELFCLASS32)
		return header->narrow.e_phnum != PN_XNUM &&
		       (header->narrow.e_shnum || !header->narrow.e_shoff);
	return header->wide.e_phnum != PN_XNUM && (header->wide.e_shnum || !header->wide.e_shoff);
}

static bool may_open(const union elf_header *header)
{
	return memcmp(header->ident, ELFMAG, SELFMAG) == 0 && has_plain_counts(header) &&
	       elf_version(EV_CURRENT) != EV_NONE;
}

static Elf *keep_if_linked(Elf *elf)
{
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN))
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *elf_file_from_fd(int fd)
{
	union elf_header header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || !may_open(&header))
		return NULL;
	return keep_if_linked(elf_begin(fd, ELF_C_READ, NULL));
}

Elf *elf_file_from_memory(char *bytes, size_t size)
{
	union elf_header header;

	if (size < sizeof(header))
		return NULL;
	memcpy(&header, bytes, sizeof(header));
	return may_open(&header) ? keep_if_linked(elf_memory(bytes, size)) : NULL;
}

static Elf_Data *data_within(Elf_Scn *section, size_t limit)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_size > limit ||
	    (header.sh_flags & SHF_COMPRESSED))
		return NULL;

	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

Elf_Data *elf_file_data(Elf_Scn *section)
{
	return data_within(section, ELF_MAX_SECTION_SIZE);
}

Elf_Scn *elf_file_section(Elf *elf, const char *name)
{
	size_t index, size = strlen(name) + 1;
	GElf_Shdr header;

	/* libdw takes names only from a string table, and must see the sections that we see. */
	if (elf_getshdrstrndx(elf, &index) || !gelf_getshdr(elf_getscn(elf, index), &header) ||
	    header.sh_type != SHT_STRTAB)
		return NULL;

	const Elf_Data *names = data_within(elf_getscn(elf, index), MAX_SECTION_NAMES_SIZE);

	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_name + size <= names->d_size &&
		    memcmp((const char *)names->d_buf + header.sh_name, name, size) == 0)
			return section;
	return NULL;
}

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

bool elf_input_open(struct elf_input *input, const char *path, const char *what, struct error *err)
{
	*input = (struct elf_input){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
	if (input->fd < 0)
		return error_errno(err, "cannot open %s", path);
	elf_version(EV_CURRENT);
	/* Not mapped: kcore cannot be, and a file that shrinks would end the process. */
	input->elf = elf_begin(input->fd, ELF_C_READ, NULL);
	if (input->elf && gelf_getehdr(input->elf, &input->header))
		return true;
	elf_input_close(input);
	return error_set(err, "%s is truncated or not an ELF file; %s is needed", path, what);
}

void elf_input_close(struct elf_input *input)
{
	elf_end(TAKE(input->elf));
	close_at_exit(&input->fd);
	input->fd = -1;
}
