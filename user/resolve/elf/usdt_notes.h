/* The static probes that <sys/sdt.h> describes in a file's notes. */
#pragma once

#include "resolve/elf/elf_file.h"
#include "util/vec.h"

/* One place in the code. A probe can have several. The strings belong to the Elf. */
struct usdt_note {
	const char *provider, *name;
	const char *arguments; /* "-4@%edi 8@16(%rsp)": size, with a minus if signed, and place */
	uint64_t address;
	uint64_t semaphore; /* the address of a count that switches the probe on; or 0 */
};

typedef VEC(struct usdt_note) usdt_notes;

/* Of a 64-bit file in our byte order. Skips what is malformed. False means out of memory. */
bool usdt_notes_read(Elf *elf, usdt_notes *notes);

/* The size of the argument at `index` as the note writes it; 0 if there is no such argument. */
int usdt_argument_size(const struct usdt_note *note, size_t index);
