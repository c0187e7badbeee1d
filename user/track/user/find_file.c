#include "track/user/find_file.h"

#include "resolve/elf/untrusted_file.h"
#include "track/user/procfs.h"
#include "util/basics.h"
#include "util/patient_open.h"
#include "util/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/*
 * A mapping has the device of the file system, but stat() gives that of a btrfs subvolume or an
 * overlay's layer; and some kernels report the file underneath an overlay.
 */
static bool reports_other_devices(int located)
{
	struct statfs system;

	return fstatfs(located, &system) == 0 && ((uint32_t)system.f_type == BTRFS_SUPER_MAGIC ||
						  system.f_type == OVERLAYFS_SUPER_MAGIC);
}

static bool is_same_inode(int located, const struct stat *status,
			  const struct reported_mapping *mapping)
{
	if (status->st_dev == mapping->device && status->st_ino == mapping->inode)
		return true;
	/* An overlay may keep the layer's number in the high bits. */
	return (uint32_t)status->st_ino == (uint32_t)mapping->inode &&
	       reports_other_devices(located);
}

/*
 * An inode's number is reused at once, and a file can be overwritten in place; either moves its
 * ctime. So do unlink, chmod and rename, which is why the mtime decides for a file that is still
 * mapped. A time in the future is from a file server's clock, and says nothing.
 */
static bool was_written_since(const struct stat *status, uint64_t unix_ns, bool still_mapped)
{
	uint64_t changed_ns = timespec_ns(still_mapped ? status->st_mtim : status->st_ctim);

	return unix_ns && changed_ns > unix_ns && changed_ns <= clock_ns(CLOCK_REALTIME);
}

/* The link is relative to our root, and the path may be to the process's. */
static bool link_has_path(int located, const char *path)
{
	char link[sizeof("/proc/self/fd/2147483647")], target[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", located);
	return readlink(link, target, sizeof(target) - 1) > 0 && ends_with(target, path);
}

/* These links lead to the file even when it has been deleted. Closes `link`. */
static int locate_by_link(int link, const struct reported_mapping *mapping,
			  const struct mapper *mapper)
{
	AUTO_CLOSE int located = link;
	struct stat status;

	if (located < 0 || fstat(located, &status))
		return -1;

	bool is_same = is_same_inode(located, &status, mapping);

	/* A file that an overlay has copied up has two numbers, and we may be told one of each. */
	if (!is_same && !(reports_other_devices(located) && link_has_path(located, mapping->path)))
		return -1;
	if (was_written_since(&status, mapper->unix_ns, is_same))
		return -1;
	return take_fd(&located);
}

static int locate_through_process(const struct reported_mapping *mapping,
				  const struct mapper *mapper)
{
	char link[sizeof("/proc/4294967295/map_files/ffffffffffffffff-ffffffffffffffff")];

	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapper->tid,
		 mapping->start, mapping->end);

	int fd = locate_by_link(patient_locate(mapper->tid, link), mapping, mapper);

	if (fd >= 0)
		return fd;
	/* Unlike map_files, this one does not take CAP_SYS_ADMIN. */
	return locate_by_link(procfs_locate(mapper->tid, "exe"), mapping, mapper);
}

/* Closes `root`. The kernel's path has no symbolic link in it, unless one was put there since. */
static int locate_by_path(int root, const char *path, const struct reported_mapping *mapping,
			  const struct mapper *mapper)
{
	AUTO_CLOSE int owned_root = root;
	AUTO_CLOSE int located = root < 0 ? -1 : untrusted_locate(owned_root, path, false);
	struct stat status;

	if (located < 0 || fstat(located, &status) || !is_same_inode(located, &status, mapping) ||
	    was_written_since(&status, mapper->unix_ns, false))
		return -1;
	return take_fd(&located);
}

/* A process that has already ended most likely had its parent's. */
static int locate_root(const struct mapper *mapper)
{
	int root = mapper->tid ? procfs_locate(mapper->tid, "root") : -1;

	return root < 0 && mapper->parent ? procfs_locate(mapper->parent, "root") : root;
}

int locate_mapped_file(const struct reported_mapping *mapping, const char *path,
		       const struct mapper *mapper)
{
	int fd = mapper->tid ? locate_through_process(mapping, mapper) : -1;

	if (fd < 0)
		fd = locate_by_path(locate_root(mapper), path, mapping, mapper);
	if (fd < 0)
		fd = locate_by_path(open("/", O_PATH | O_CLOEXEC), path, mapping, mapper);
	return fd;
}

int find_mapped_file(const struct reported_mapping *mapping, const char *path,
		     const struct mapper *mapper)
{
	AUTO_CLOSE int located = locate_mapped_file(mapping, path, mapper);

	return untrusted_reopen(located);
}

int find_foreign_root(const struct mapper *mapper)
{
	AUTO_CLOSE int root = locate_root(mapper);
	struct statx theirs, ours;

	if (root < 0 || statx(root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &theirs) ||
	    statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours))
		return -1;

	bool is_ours = (ours.stx_mask & STATX_MNT_ID) && theirs.stx_mnt_id == ours.stx_mnt_id &&
		       theirs.stx_ino == ours.stx_ino;

	return is_ours ? -1 : take_fd(&root);
}
