#include "resolve/build_id.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <byteswap.h>
#include <gelf.h>

#define NOTES_MAX_BYTES MIB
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

static struct build_id build_id_of_notes(const unsigned char *bytes, size_t size)
{
	for (uint64_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
		Elf32_Nhdr note = note_header(bytes + at);
		uint64_t name = at + sizeof(note);
		uint64_t value = name + roundup((uint64_t)note.n_namesz, NOTE_ALIGNMENT);

		if (value + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return build_id_of_bytes(bytes + value, note.n_descsz);
		at = value + roundup((uint64_t)note.n_descsz, NOTE_ALIGNMENT);
	}
	return (struct build_id){0};
}

struct build_id build_id_of_notes_file(const char *path)
{
	struct error ignored;
	size_t size;
	AUTO_FREE char *notes = file_read(path, NOTES_MAX_BYTES, &size, &ignored);

	return notes ? build_id_of_notes((unsigned char *)notes, size) : (struct build_id){0};
}

struct build_id build_id_of_elf(Elf *elf)
{
	struct build_id id = {0};

	for (Elf_Scn *section = NULL; !id.hex[0] && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;

		const Elf_Data *data = elf_rawdata(section, NULL);

		if (data && data->d_buf)
			id = build_id_of_notes(data->d_buf, data->d_size);
	}
	return id;
}
