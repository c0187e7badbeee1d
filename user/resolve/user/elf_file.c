#include "resolve/user/elf_file.h"

#define MAX_NOTES_SIZE (64 * KIB)
#define MAX_NOTE_SEGMENTS 16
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

	if (elf_getshdrstrndx(elf, &index))
		return NULL;

	const Elf_Data *names = data_within(elf_getscn(elf, index), MAX_SECTION_NAMES_SIZE);

	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_name + size <= names->d_size &&
		    memcmp((const char *)names->d_buf + header.sh_name, name, size) == 0)
			return section;
	return NULL;
}

struct build_id build_id_from_bytes(const unsigned char *bytes, size_t size)
{
	struct build_id id = {""};

	for (size_t i = 0; size <= BUILD_ID_MAX_BYTES && i < size; i++)
		snprintf(id.hex + 2 * i, sizeof("ff"), "%02x", bytes[i]);
	return id;
}

static struct build_id build_id_in_notes(Elf_Data *notes)
{
	size_t at = 0, name, value;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &value))) {
		const unsigned char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return build_id_from_bytes(bytes + value, note.n_descsz);
	}
	return (struct build_id){""};
}

/* The section comes first, since a debug file's program headers describe another file. */
struct build_id elf_file_build_id(Elf *elf)
{
	Elf_Scn *section = elf_file_section(elf, ".note.gnu.build-id");
	struct build_id id = build_id_in_notes(data_within(section, MAX_NOTES_SIZE));
	GElf_Phdr segment;
	int tried = 0;

	for (int i = 0; !id.hex[0] && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_NOTE || segment.p_filesz > MAX_NOTES_SIZE ||
		    tried++ >= MAX_NOTE_SEGMENTS)
			continue;
		id = build_id_in_notes(
			elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
					     segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	}
	return id;
}
