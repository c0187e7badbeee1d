#include "resolve/dwarf/user_files.h"

#include "resolve/elf/untrusted_file.h"

#include <fcntl.h>

static int open_root(void)
{
	return open("/", O_PATH | O_CLOEXEC);
}

/* Opens an ELF file, and gives its build ID to compare with `wanted`; or -1. */
static int open_candidate(const char *path, const char *wanted, struct build_id *found)
{
	if (*path != '/' || !*wanted)
		return -1;

	AUTO_CLOSE int root = open_root();
	AUTO_CLOSE int fd = untrusted_open(root, path, true);
	AUTO(elf_end) Elf *elf = elf_file_from_fd(fd);

	if (!elf)
		return -1;
	*found = build_id_of_elf(elf);
	return take_fd(&fd);
}

int user_files_open_path(const char *path, const char *build_id)
{
	struct build_id found = {0};
	AUTO_CLOSE int fd = open_candidate(path, build_id, &found);

	return fd >= 0 && equals(found.hex, build_id) ? take_fd(&fd) : -1;
}

bool user_files_was_replaced(const char *path, const char *build_id)
{
	struct build_id found = {0};
	AUTO_CLOSE int fd = open_candidate(path, build_id, &found);

	return fd >= 0 && !equals(found.hex, build_id);
}

static struct debug_info *open_copy(int fd, const struct debug_wanted *wanted)
{
	return debug_info_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), wanted);
}

static struct debug_info *open_separate(Elf *binary, const struct user_files *files,
					const struct debug_wanted *wanted)
{
	if (files->debug_file >= 0)
		return open_copy(files->debug_file, wanted);

	AUTO_CLOSE int root = open_root();

	return binary ? debug_info_open(debug_file_open(binary, root, files->path), wanted) : NULL;
}

struct debug_info *user_files_open_debug_info(const struct user_files *files,
					      const struct debug_wanted *wanted)
{
	AUTO(elf_end) Elf *binary = elf_file_from_fd(files->binary);
	AUTO(debug_info_free) struct debug_info *info = open_copy(files->binary, wanted);

	if (!info)
		info = open_separate(binary, files, wanted);
	if (!info)
		info = debug_info_open_by_build_id(wanted);
	return info && (!binary || debug_info_take_layout(info, binary)) ? TAKE(info) : NULL;
}
