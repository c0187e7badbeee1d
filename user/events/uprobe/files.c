#include "events/uprobe/files.h"

#include "arch/arch.h"
#include "collect/cgroups.h"
#include "resolve/elf/elf_file.h"
#include "resolve/elf/untrusted_file.h"
#include "resolve/process/proc_maps.h"
#include "util/caller.h"
#include "util/line_reader.h"
#include "util/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#define DELETED " (deleted)"

struct lookup {
	probed_files *files;
	const char *path;
	const id_list *processes; /* the targets */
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

	struct probed_file file = {
		NULL,	       untrusted_reopen(located),      status.st_dev,
		status.st_ino, .size = (size_t)status.st_size, .only_pid = EVERY_PROCESS};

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

/* After an upgrade, a process still runs the file that had the path before. `located` may be -1. */
static bool add_replaced(struct lookup *lookup, pid_t pid, int root, int located)
{
	char path[64], old_name[PATH_MAX + sizeof(DELETED)] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", located);
	if (readlink(path, old_name, PATH_MAX - 1) < 0)
		TEXT_APPEND(old_name, "", "%s", lookup->path);
	TEXT_APPEND(old_name, "", DELETED);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct line_limits limits = {.line_bytes = PATH_MAX + KIB, .total_bytes = GIB};
	struct error ignored;
	AUTO(line_reader_close)
	struct line_reader *lines = fd < 0 ? NULL : line_reader_from_fd(fd, path, limits, &ignored);
	struct reported_mapping mapping;

	for (struct line line; lines && line_reader_next(lines, &line);) {
		if (!proc_maps_parse_line(line.text, &mapping) || !equals(mapping.path, old_name))
			continue;
		snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
			 mapping.start, mapping.end);

		AUTO_CLOSE int old = open(path, O_PATH | O_CLOEXEC);

		if (old < 0 && errno != ENOENT)
			return error_errno(
				lookup->err,
				"%s was replaced after process %d started; restart that, "
				"or use sudo to reach the old file",
				lookup->path, pid);
		return add_located(lookup, old, root);
	}
	return true;
}

static bool look_in_root_of(struct lookup *lookup, pid_t pid)
{
	AUTO_CLOSE int root = open_root(pid);
	AUTO_CLOSE int located = root < 0 ? -1 : untrusted_locate(root, lookup->path, true);

	return add_located(lookup, located, root) &&
	       (root < 0 || add_replaced(lookup, pid, root, located));
}

/* A probe slows every process that it is put in, whether that is a target or not. */
static void confine_probes(probed_files *files, const struct target_config *targets)
{
	if (targets->pids.count == 1 && !targets->tids.count && !follows_forks(targets))
		VEC_FOR_EACH(file, files)
			file->only_pid = targets->pids.items[0];
}

static bool look_up(struct lookup *lookup, const struct target_config *targets)
{
	bool is_targets_path = targets && *lookup->path == '/';
	char *end = NULL;
	long pid = starts_with(lookup->path, "/proc/")
			   ? strtol(lookup->path + strlen("/proc/"), &end, 10)
			   : 0;

	/* The kernel would follow an absolute link in there into our own root. */
	if (pid > 0 && pid <= INT_MAX && starts_with(end, "/root/")) {
		lookup->path = end + strlen("/root");
		return look_in_root_of(lookup, (pid_t)pid);
	}
	if (is_targets_path) {
		VEC_FOR_EACH(process, lookup->processes)
			if (!look_in_root_of(lookup, *process))
				return false;
		confine_probes(lookup->files, targets);
		if (lookup->files->count && !targets->command)
			return true;
	}

	AUTO_CLOSE int located = open(lookup->path, O_PATH | O_CLOEXEC);

	return add_located(lookup, located, -1);
}

static bool list_targets(const struct target_config *targets, id_list *processes, struct error *err)
{
	const id_list *named[] = {&targets->pids, &targets->tids};

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		VEC_FOR_EACH(id, named[i])
			if (!VEC_PUSH(processes, *id))
				return error_no_memory(err);
	VEC_FOR_EACH(cgroup, &targets->cgroups)
		if (!cgroup_list_processes(*cgroup, processes, err))
			return false;
	return true;
}

bool probed_files_find(probed_files *files, const char *spec, const char **rest,
		       const struct target_config *targets, struct error *err)
{
	WITH_CALLER_RIGHTS;
	int first_length = (int)strcspn(spec, ":"), failure = 0;
	AUTO_VEC id_list processes = {0};
	char path[PATH_MAX];

	if (!memchr(spec, '/', (size_t)first_length))
		return error_usage(err,
				   "'%.*s' is no path; give the whole one, as in /usr/bin/bash, "
				   "or start it with ./",
				   first_length, spec);
	if (targets && !list_targets(targets, &processes, err))
		return false;
	/* Both a path and a C++ name can have colons. */
	for (const char *end = spec + first_length;; end = strchrnul(end + 1, ':')) {
		struct lookup lookup = {files, path, &processes, .err = err};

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
