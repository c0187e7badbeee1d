#include "damaged_elf.h"

#include "unit.h"

#include "resolve/elf/elf_file.h"
#include "util/files.h"

#include <sys/mman.h>

struct damaged_elf damaged_elf_new(const char *section)
{
	struct damaged_elf file = {memfd_create("damaged", MFD_CLOEXEC)};
	struct error err;
	size_t size = 0, names_index;
	AUTO_FREE char *bytes = file_read("/proc/self/exe", GIB, &size, &err);
	GElf_Shdr names = {0};

	assert_int_equal(write(file.fd, bytes, size), size);

	AUTO(elf_end) Elf *elf = elf_file_from_fd(file.fd);

	assert_non_null(gelf_getshdr(elf_file_section(elf, section), &file.section));
	assert_int_equal(elf_getshdrstrndx(elf, &names_index), 0);
	assert_non_null(gelf_getshdr(elf_getscn(elf, names_index), &names));
	file.name_at = names.sh_offset + file.section.sh_name;
	return file;
}

void damaged_elf_put(const struct damaged_elf *file, uint64_t offset, char byte)
{
	assert_int_equal(pwrite(file->fd, &byte, 1, (off_t)offset), 1);
}
