#include "resolve/kernel/elf_input.h"

#include "util/scope.h"

#include <fcntl.h>

bool elf_input_open(struct elf_input *input, const char *path, const char *what, struct error *err)
{
	input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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
	elf_end(input->elf);
	close_at_exit(&input->fd);
}
