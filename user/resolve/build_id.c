#include "resolve/build_id.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <byteswap.h>
#include <gelf.h>

#define NOTES_MAX_BYTES (64 * KIB)
/* Of one file's sections, and of its segments. A hostile one may claim thousands. */
#define MOST_NOTE_AREAS 16
#define NOTE_ALIGNMENT 4

struct build_id build_id_of_bytes(const unsigned char *bytes, size_t size)
{
	struct build_id id = {0};

	for (size_t i = 0; size <= BUILD_ID_MAX_BYTES && i < size; i++)
		snprintf(id.hex + 2 * i, sizeof("00"), "%02x", bytes[i]);
	return id;
}

static Elf32_Nhdr note_header(const unsigned char *bytes)
{
	Elf32_Nhdr note;

	memcpy(&note, bytes, sizeof(note));
	/* Names are short, so a huge length is one in the other byte order. */
	if (note.n_namesz <= UINT16_MAX)
		return note;
	return (Elf32_Nhdr){bswap_32(note.n_namesz), bswap_32(note.n_descsz),
			    bswap_32(note.n_type)};
}

static struct build_id build_id_of_notes(const unsigned char *bytes, size_t size,
					 uint64_t alignment)
{
	for (uint64_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
		Elf32_Nhdr note = note_header(bytes + at);
		uint64_t name = at + sizeof(note);
		uint64_t value = roundup(name + note.n_namesz, alignment);

		if (value + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return build_id_of_bytes(bytes + value, note.n_descsz);
		at = roundup(value + note.n_descsz, alignment);
	}
	return (struct build_id){0};
}

struct build_id build_id_of_notes_file(const char *path)
{
	size_t size;
	AUTO_FREE char *notes = file_read(path, NOTES_MAX_BYTES, &size, IGNORE_ERROR);

	return notes ? build_id_of_notes((unsigned char *)notes, size, NOTE_ALIGNMENT)
		     : (struct build_id){0};
}

static struct build_id build_id_in_area(Elf *elf, uint64_t offset, uint64_t size,
					uint64_t alignment)
{
	const Elf_Data *data = size <= NOTES_MAX_BYTES ? elf_getdata_rawchunk(elf, (int64_t)offset,
									      size, ELF_T_BYTE)
						       : NULL;

	if (!data || !data->d_buf)
		return (struct build_id){0};
	return build_id_of_notes(data->d_buf, data->d_size,
				 alignment == sizeof(uint64_t) ? alignment : NOTE_ALIGNMENT);
}

/* Sections come first, since a debug file's program headers describe another file. */
struct build_id build_id_of_elf(Elf *elf)
{
	struct build_id id = {0};
	Elf_Scn *next = NULL;
	GElf_Shdr section;
	GElf_Phdr segment;
	int sections = 0, segments = 0;

	while (!id.hex[0] && (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &section))
		if (section.sh_type == SHT_NOTE && sections++ < MOST_NOTE_AREAS)
			id = build_id_in_area(elf, section.sh_offset, section.sh_size,
					      section.sh_addralign);
	for (int i = 0; !id.hex[0] && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segments++ < MOST_NOTE_AREAS)
			id = build_id_in_area(elf, segment.p_offset, segment.p_filesz,
					      segment.p_align);
	return id;
}
