#include "events/uprobe/files.h"

#include "arch/arch.h"
#include "collect/cgroups.h"
#include "resolve/elf/elf_file.h"
#include "resolve/elf/untrusted_file.h"
#include "util/caller.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

struct lookup {
	probed_files *files;
	const char *path;
	int failure; /* the errno of the last place that lacks it */
	struct error *err;
};

static int open_root(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	return open(path, O_PATH | O_CLOEXEC);
}

static void close_file(struct probed_file *file)
{
	binary_free(file->binary);
	close_at_exit(&file->fd);
}

static bool check_elf(struct probed_file *file, const char *path, struct error *err)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(file->fd);
	const struct arch *arch = arch_native();
	GElf_Ehdr header;

	if (!file->binary || !gelf_getehdr(elf, &header))
		return error_usage(err,
				   "%s is no ELF program or shared library; for a script, probe "
				   "its interpreter",
				   path);
	if (header.e_machine != arch->elf_machine || header.e_ident[EI_CLASS] != ELFCLASS64)
		return error_usage(err, "%s is not 64-bit code for %s, so it cannot be probed",
				   path, arch->name);
	file->is_go = elf_file_section(elf, ".go.buildinfo") || elf_file_section(elf, ".gopclntab");
	return true;
}

/* `root` is the folder that the path is in, or -1 for ours. */
static bool add_located(struct lookup *lookup, int located, int root)
{
	struct stat status;

	if (located < 0 || fstat(located, &status)) {
		lookup->failure = errno;
		return true;
	}
	VEC_FOR_EACH(known, lookup->files)
		if (known->device == status.st_dev && known->inode == status.st_ino)
			return true;
	errno = 0;

	struct probed_file file = {NULL, untrusted_reopen(located), status.st_dev, status.st_ino,
				   .only_pid = EVERY_PROCESS};

	if (file.fd < 0 && errno)
		return error_errno(lookup->err, "cannot read %s", lookup->path);
	file.binary = binary_new(fcntl(file.fd, F_DUPFD_CLOEXEC, 0),
				 fcntl(root, F_DUPFD_CLOEXEC, 0), lookup->path);
	if (check_elf(&file, lookup->path, lookup->err) &&
	    (VEC_PUSH(lookup->files, file) || error_no_memory(lookup->err)))
		return true;
	close_file(&file);
	return false;
}

static bool look_in_root_of(struct lookup *lookup, pid_t pid)
{
	AUTO_CLOSE int root = open_root(pid);
	AUTO_CLOSE int located = root < 0 ? -1 : untrusted_locate(root, lookup->path, true);

	return add_located(lookup, located, root);
}

static bool look_in_roots_of(struct lookup *lookup, const id_list *pids)
{
	VEC_FOR_EACH(pid, pids)
		if (!look_in_root_of(lookup, *pid))
			return false;
	return true;
}

static bool look_up(struct lookup *lookup, const struct target_config *targets)
{
	int pid = 0, length = 0;

	/* The kernel would follow an absolute link in there into our own root. */
	if (sscanf(lookup->path, "/proc/%9d/root/%n", &pid, &length) == 1 && length) {
		lookup->path += length - 1;
		return look_in_root_of(lookup, pid);
	}
	if (targets && *lookup->path == '/' &&
	    (!look_in_roots_of(lookup, &targets->pids) ||
	     !look_in_roots_of(lookup, &targets->tids)))
		return false;
	if (lookup->files->count && !targets->command)
		return true;

	AUTO_CLOSE int located = open(lookup->path, O_PATH | O_CLOEXEC);

	return add_located(lookup, located, -1);
}

bool probed_files_find(probed_files *files, const char *spec, const char **rest,
		       const struct target_config *targets, struct error *err)
{
	WITH_CALLER_RIGHTS;
	int first_length = (int)strcspn(spec, ":"), failure = 0;
	char path[PATH_MAX];

	if (!memchr(spec, '/', (size_t)first_length))
		return error_usage(err,
				   "'%.*s' is no path; give the whole one, as in /usr/bin/bash, "
				   "or start it with ./",
				   first_length, spec);
	/* Both a path and a C++ name can have colons. */
	for (const char *end = spec + first_length;; end = strchrnul(end + 1, ':')) {
		struct lookup lookup = {files, path, .err = err};

		snprintf(path, sizeof(path), "%.*s", (int)(end - spec), spec);
		*rest = *end ? end + 1 : end;
		if (!look_up(&lookup, targets))
			return false;
		if (files->count)
			return true;
		failure = failure ? failure : lookup.failure;
		if (!*end)
			break;
	}
	if (failure == ENOENT)
		return error_usage(err,
				   "no file %.*s; for one in a container, give --pid or --cgroup, "
				   "or write /proc/PID/root/PATH",
				   first_length, spec);
	errno = failure;
	return error_errno(err, "cannot open %.*s", first_length, spec);
}

void probed_files_clear(probed_files *files)
{
	VEC_FOR_EACH(file, files)
		close_file(file);
	VEC_FREE(files);
}

const char *probed_file_path(const struct probed_file *file, char path[PROBED_PATH_SIZE])
{
	snprintf(path, PROBED_PATH_SIZE, "/proc/self/fd/%d", file->fd);
	return path;
}
