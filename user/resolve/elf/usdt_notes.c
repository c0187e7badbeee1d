#include "resolve/elf/usdt_notes.h"

#define USDT_NOTE_OWNER "stapsdt"
#define USDT_NOTE_TYPE 3

struct note_head {
	uint64_t address, base, semaphore;
};

static const char *take_string(const char **at, const char *end)
{
	const char *string = *at, *nul = memchr(string, '\0', (size_t)(end - string));

	*at = nul ? nul + 1 : end;
	return nul ? string : NULL;
}

/* Prelinking moves the code, and the section whose first address each note has, but no note. */
static bool parse_note(const char *at, size_t size, uint64_t base, struct usdt_note *note)
{
	const char *end = at + size;
	struct note_head head;

	if (size < sizeof(head))
		return false;
	memcpy(&head, at, sizeof(head));
	at += sizeof(head);

	uint64_t moved_by = base && head.base ? base - head.base : 0;

	note->address = head.address + moved_by;
	note->semaphore = head.semaphore ? head.semaphore + moved_by : 0;
	note->provider = take_string(&at, end);
	note->name = take_string(&at, end);
	note->arguments = take_string(&at, end);
	return note->arguments;
}

bool usdt_notes_read(Elf *elf, usdt_notes *notes)
{
	Elf_Data *data = elf_file_data(elf_file_section(elf, ".note.stapsdt"));
	GElf_Shdr base = {0};
	GElf_Nhdr header;
	size_t owner, body;

	gelf_getshdr(elf_file_section(elf, ".stapsdt.base"), &base);
	for (size_t at = 0; data && (at = gelf_getnote(data, at, &header, &owner, &body));) {
		const char *bytes = data->d_buf;
		struct usdt_note note;

		if (header.n_type == USDT_NOTE_TYPE && header.n_namesz == sizeof(USDT_NOTE_OWNER) &&
		    !memcmp(bytes + owner, USDT_NOTE_OWNER, sizeof(USDT_NOTE_OWNER)) &&
		    parse_note(bytes + body, header.n_descsz, base.sh_addr, &note) &&
		    !VEC_PUSH(notes, note))
			return false;
	}
	return true;
}

/* A place can have spaces, as arm64's "[sp, 8]" does, so arguments are found by their '@'. */
int usdt_argument_size(const struct usdt_note *note, size_t index)
{
	const char *mark = strchr(note->arguments, '@');

	while (mark && index--)
		mark = strchr(mark + 1, '@');
	if (!mark)
		return 0;
	while (mark > note->arguments && mark[-1] != ' ')
		mark--;

	long size = strtol(mark, NULL, 10), bytes = size < 0 ? -(size % 16) : size;

	return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 ? (int)(size % 16)
								    : (int)sizeof(uint64_t);
}
