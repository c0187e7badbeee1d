#include "deliver/atomic_file.h"

#include "util/basics.h"
#include "util/caller.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define BUFFER_SIZE (64 * KIB)
#define LINKS_FOLLOWED 40
#define OWN_DESCRIPTORS "/proc/self/fd"

struct atomic_file {
	const char *path;
	/* Where the path leads, and what is there now. */
	int folder;
	char name[NAME_MAX + 1];
	struct stat old;
	bool exists, in_place;
	bool inherits; /* the old file's owner and mode */
	mode_t new_mode;

	int fd, write_errno;
	FILE *stream;
	char temporary[sizeof(".kprobe-prof-2147483647-0123456789abcdef")]; /* "" while unnamed */
	char buffer[BUFFER_SIZE];
};

static bool fail_with(int errno_value)
{
	errno = errno_value;
	return false;
}

static bool is_standard_output(const struct atomic_file *file)
{
	return equals(file->path, "-");
}

static bool explain(const struct atomic_file *file, struct error *err)
{
	return error_errno(err, "cannot write %s",
			   is_standard_output(file) ? "to standard output" : file->path);
}

/* Moves `folder` and `name` to `path`, which is relative to the present folder. */
static bool go_to(struct atomic_file *file, const char *path)
{
	const char *name = basename(path);
	AUTO_FREE char *parent = name == path ? strdup(".") : strndup(path, (size_t)(name - path));
	AUTO_CLOSE int previous = take_fd(&file->folder);

	if (!parent)
		return false;
	if (!*name || strlen(name) > NAME_MAX)
		return fail_with(*name ? ENAMETOOLONG : EISDIR);
	memcpy(file->name, name, strlen(name) + 1);
	file->folder = openat(previous < 0 ? AT_FDCWD : previous, parent,
			      O_PATH | O_DIRECTORY | O_CLOEXEC);
	return file->folder >= 0;
}

/* The rule of fs.protected_symlinks: a stranger's link in /tmp must not steer what root writes. */
static bool may_follow(const struct atomic_file *file)
{
	const mode_t shared = S_ISVTX | S_IWOTH;
	struct stat folder;

	if (fstat(file->folder, &folder) != 0)
		return false;
	return (folder.st_mode & shared) != shared || file->old.st_uid == geteuid() ||
	       file->old.st_uid == folder.st_uid || fail_with(EACCES);
}

/* A link in /proc stands for an open file, whatever its text says. */
static bool is_in_proc(const struct atomic_file *file)
{
	struct statfs filesystem;

	return fstatfs(file->folder, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

static bool locate(struct atomic_file *file)
{
	char target[PATH_MAX];

	file->in_place = is_standard_output(file);
	if (file->in_place)
		return true;
	for (int links = 0; go_to(file, links ? target : file->path); links++) {
		AUTO_CLOSE int fd =
			openat(file->folder, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

		file->exists = fd >= 0 && fstat(fd, &file->old) == 0;
		if (!file->exists)
			return errno == ENOENT;
		if (S_ISDIR(file->old.st_mode) || links == LINKS_FOLLOWED)
			return fail_with(links == LINKS_FOLLOWED ? ELOOP : EISDIR);
		if (!S_ISLNK(file->old.st_mode) || is_in_proc(file)) {
			file->in_place = !S_ISREG(file->old.st_mode);
			return true;
		}

		ssize_t length = readlinkat(fd, "", target, sizeof(target) - 1);

		if (length < 0 || !may_follow(file))
			return false;
		target[length] = '\0';
	}
	return false;
}

/* The descriptor that "-", /dev/stderr or /dev/fd/N means, or -1. */
static int own_descriptor(const struct atomic_file *file)
{
	struct stat named, opened;

	if (is_standard_output(file))
		return STDOUT_FILENO;

	int fd = (int)strtol(file->name, NULL, 10);
	bool same = S_ISLNK(file->old.st_mode) &&
		    fstatat(file->folder, file->name, &named, 0) == 0 && fstat(fd, &opened) == 0 &&
		    named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;

	return same ? fd : -1;
}

/* In a sticky folder such as /tmp, anyone could have put the old file there to receive ours. */
static bool judge_old_file(struct atomic_file *file)
{
	struct stat folder;

	if (!file->exists)
		return true;
	if (fstat(file->folder, &folder) != 0)
		return false;
	if (!(folder.st_mode & S_ISVTX) || file->old.st_uid == geteuid() ||
	    file->old.st_uid == caller_behind_sudo().user) {
		file->inherits = true;
		return true;
	}
	if (file->in_place)
		return file->old.st_uid == folder.st_uid || fail_with(EACCES);
	/* Otherwise the rename would fail, after all the work. */
	return !geteuid() || geteuid() == folder.st_uid || fail_with(EPERM);
}

static bool is_writable(const struct atomic_file *file)
{
	int own = file->in_place ? own_descriptor(file) : -1;

	if (own >= 0)
		return (fcntl(own, F_GETFL) & O_ACCMODE) == O_WRONLY ||
		       (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDWR || fail_with(EBADF);
	return !file->exists || faccessat(file->folder, file->name, W_OK, AT_EACCESS) == 0;
}

static bool open_in_place(struct atomic_file *file)
{
	int own = own_descriptor(file);
	int follow = S_ISLNK(file->old.st_mode) ? 0 : O_NOFOLLOW;

	file->fd = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
			    : openat(file->folder, file->name,
				     O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | follow);
	return file->fd >= 0;
}

static void choose_temporary_name(struct atomic_file *file)
{
	snprintf(file->temporary, sizeof(file->temporary), ".kprobe-prof-%d-%" PRIx64, getpid(),
		 clock_ns(CLOCK_REALTIME));
}

static bool open_replacement(struct atomic_file *file)
{
	mode_t mode = file->inherits ? file->old.st_mode & ACCESSPERMS : file->new_mode;

	/* A file without a name vanishes with the process. Naming it later takes /proc. */
	if (access(OWN_DESCRIPTORS, X_OK) == 0)
		file->fd = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (file->fd < 0) {
		choose_temporary_name(file);
		file->fd = openat(file->folder, file->temporary,
				  O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	}
	if (file->fd < 0) {
		file->temporary[0] = '\0';
		return false;
	}
	return true;
}

/* Remembers the first failure's cause, which stdio would not. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
	struct atomic_file *file = cookie;

	for (size_t done = 0; done < size && !file->write_errno;) {
		ssize_t written = write(file->fd, bytes + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){file->fd, POLLOUT}, 1, -1);
		else if (errno != EINTR)
			file->write_errno = errno;
	}
	return file->write_errno ? 0 : (ssize_t)size;
}

static struct atomic_file *prepare(const char *path, enum file_audience audience, struct error *err)
{
	AUTO(atomic_file_close) struct atomic_file *file = allocate_zeroed(sizeof(*file), err);

	if (!file)
		return NULL;
	file->path = path;
	file->new_mode = audience == FILE_PRIVATE ? S_IRUSR | S_IWUSR : DEFFILEMODE;
	file->folder = file->fd = -1;
	if (locate(file) && judge_old_file(file) && is_writable(file) &&
	    (file->in_place || open_replacement(file)))
		return TAKE(file);
	explain(file, err);
	return NULL;
}

bool atomic_file_check(const char *path, struct error *err)
{
	AUTO(atomic_file_close) struct atomic_file *file = prepare(path, FILE_PRIVATE, err);

	return file != NULL;
}

struct atomic_file *atomic_file_open(const char *path, enum file_audience audience,
				     struct error *err)
{
	AUTO(atomic_file_close) struct atomic_file *file = prepare(path, audience, err);

	if (!file)
		return NULL;
	if (!file->in_place || open_in_place(file))
		file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_all});
	if (!file->stream) {
		explain(file, err);
		return NULL;
	}
	setvbuf(file->stream, file->buffer, _IOFBF, sizeof(file->buffer));
	return TAKE(file);
}

void atomic_file_close(struct atomic_file *file)
{
	if (!file)
		return;
	file->write_errno = ECANCELED;
	if (file->stream)
		fclose(file->stream);
	if (*file->temporary)
		unlinkat(file->folder, file->temporary, 0);
	close_at_exit(&file->fd);
	close_at_exit(&file->folder);
	free(file);
}

FILE *atomic_file_stream(const struct atomic_file *file)
{
	return file->stream;
}

void atomic_file_write(struct atomic_file *file, const char *bytes, size_t size)
{
	write_all(file, bytes, size);
}

bool atomic_file_is_terminal(const struct atomic_file *file)
{
	return isatty(file->fd);
}

static bool link_as(const struct atomic_file *file, const char *name)
{
	char source[sizeof(OWN_DESCRIPTORS "/-2147483648")];

	snprintf(source, sizeof(source), OWN_DESCRIPTORS "/%d", file->fd);
	return linkat(AT_FDCWD, source, file->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool take_name(struct atomic_file *file)
{
	if (!*file->temporary) {
		if (link_as(file, file->name))
			return true;
		/* Only a rename replaces a file in one step, and it needs a name to start from. */
		choose_temporary_name(file);
		if (!link_as(file, file->temporary))
			return false;
	}
	if (renameat(file->folder, file->temporary, file->folder, file->name) != 0)
		return false;
	file->temporary[0] = '\0';
	return true;
}

/* As far as it is allowed: only root can give a file away, and not on every filesystem. */
static void set_access(const struct atomic_file *file)
{
	if (!file->inherits) {
		struct file_owner caller = caller_behind_sudo();

		(void)!fchown(file->fd, caller.user, caller.group);
		return;
	}
	fchmod(file->fd, file->old.st_mode & ACCESSPERMS);
	if (fchown(file->fd, file->old.st_uid, file->old.st_gid) != 0)
		(void)!fchown(file->fd, (uid_t)-1, file->old.st_gid);
}

/* The profile is in place by now, so a folder that cannot be read or synced is no failure. */
static void sync_folder(const struct atomic_file *file)
{
	AUTO_CLOSE int fd = openat(file->folder, ".", O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

bool atomic_file_commit(struct atomic_file *file, struct error *err)
{
	fflush(file->stream);
	if (file->write_errno) {
		errno = file->write_errno;
		explain(file, err);
		if (file->write_errno == EPIPE && own_descriptor(file) == STDOUT_FILENO)
			err->kind = ERROR_READER_LEFT;
		return false;
	}
	if (file->in_place)
		return true;
	set_access(file);
	if ((fsync(file->fd) != 0 && errno != EINVAL) || !take_name(file))
		return explain(file, err);
	sync_folder(file);
	return true;
}
