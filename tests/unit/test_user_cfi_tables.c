#include "unit.h"

#include "damaged_elf.h"
#include "resolve/user/cfi.h"

#include <unistd.h>

/* LeakSanitizer checks that the section names, which were read first, are freed. */
TEST(tables_without_their_section_are_found_by_the_program_headers)
{
	struct damaged_elf file = damaged_elf_new(".eh_frame");

	damaged_elf_put(&file, file.name_at, 'x');

	struct cfi *cfi = cfi_new(file.fd, machine_native());

	assert_non_null(cfi);
	cfi_free(cfi);
	close(file.fd);
}

RUN_TESTS(cmocka_unit_test(tables_without_their_section_are_found_by_the_program_headers))
