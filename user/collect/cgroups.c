#include "collect/cgroups.h"

#include "util/basics.h"
#include "util/caller.h"
#include "util/scope.h"
#include "util/text.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

DEFINE_AUTO(FILE *, endmntent)
DEFINE_AUTO(FTS *, fts_close)

static bool find_root(char root[PATH_MAX])
{
	AUTO(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
		if (equals(mount->mnt_type, "cgroup2"))
			return snprintf(root, PATH_MAX, "%s", mount->mnt_dir) < PATH_MAX;
	return false;
}

/* On a 64-bit kernel the ID is the directory's inode number. */
static bool id_of_directory(int base, const char *path, uint64_t *id)
{
	AUTO_CLOSE int fd = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs filesystem;
	struct stat status;

	if (fd < 0 || fstatfs(fd, &filesystem) || filesystem.f_type != CGROUP2_SUPER_MAGIC ||
	    fstat(fd, &status))
		return false;
	*id = status.st_ino;
	return true;
}

/* As a directory, or as a path below any of the version 1 hierarchies. */
static bool is_version_1(const char *path)
{
	AUTO(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");
	char joined[2 * PATH_MAX];
	struct statfs filesystem;

	if (!statfs(path, &filesystem) && filesystem.f_type == CGROUP_SUPER_MAGIC)
		return true;
	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		snprintf(joined, sizeof(joined), "%s/%s", mount->mnt_dir, path);
		if (equals(mount->mnt_type, "cgroup") && !access(joined, F_OK))
			return true;
	}
	return false;
}

bool cgroups_check_mounted(const char *option, struct error *err)
{
	char root[PATH_MAX];

	return find_root(root) ||
	       error_set(err,
			 "%s needs the version 2 hierarchy of cgroups, which is not mounted here; "
			 "go by PIDs or thread names instead",
			 option);
}

bool cgroup_find_id(const char *path, uint64_t *id, struct error *err)
{
	WITH_CALLER_RIGHTS;
	const char *below_root = path + strspn(path, "/");
	char root[PATH_MAX];
	AUTO_CLOSE int root_fd =
		find_root(root) ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (id_of_directory(AT_FDCWD, path, id) ||
	    id_of_directory(root_fd, *below_root ? below_root : ".", id))
		return true;
	if (is_version_1(path))
		return error_set(
			err,
			"'%s' is a version 1 cgroup, and BPF knows only version 2; give the "
			"path after '0::' in /proc/PID/cgroup, or choose by --pid or --comm",
			path);
	return cgroups_check_mounted("--cgroup", err) &&
	       error_set(err,
			 "no cgroup '%s' under %s; /proc/PID/cgroup gives a process's, after "
			 "'0::'",
			 path, root);
}

static bool add_members(const char *directory, id_list *processes)
{
	char path[PATH_MAX], line[32];

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);

	AUTO(fclose) FILE *members = fopen(path, "re");

	while (members && fgets(line, sizeof(line), members))
		if (!VEC_PUSH(processes, (int)strtol(line, NULL, 10)))
			return false;
	return true;
}

bool cgroup_list_processes(const char *path, id_list *processes, struct error *err)
{
	char top[PATH_MAX] = "";
	uint64_t id;

	if (!cgroup_find_id(path, &id, err))
		return false;
	if (!id_of_directory(AT_FDCWD, path, &id))
		find_root(top);
	TEXT_APPEND(top, "/", "%s", path);

	AUTO(fts_close)
	FTS *walk = fts_open((char *[]){top, NULL},
			     FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && !add_members(entry->fts_path, processes))
			return error_no_memory(err);
	return true;
}

void cgroup_names_clear(struct cgroup_names *names)
{
	intern_clear(&names->ids);
	intern_clear(&names->paths);
	VEC_FREE(&names->path_of_id);
}

void cgroup_names_read(struct cgroup_names *names)
{
	char root[PATH_MAX];

	names->is_fresh = true;
	if (!find_root(root))
		return;

	AUTO(fts_close)
	FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		const char *path = entry->fts_level ? entry->fts_path + strlen(root) : "/";
		uint64_t id;

		if (entry->fts_info != FTS_D || !id_of_directory(AT_FDCWD, entry->fts_path, &id) ||
		    intern_find(&names->ids, &id, sizeof(id)) != INTERN_NONE)
			continue;

		uint32_t path_id = intern_add(&names->paths, path, strlen(path));

		if (path_id == INTERN_NONE || !VEC_PUSH(&names->path_of_id, path_id))
			return;
		if (intern_add(&names->ids, &id, sizeof(id)) == INTERN_NONE)
			names->path_of_id.count--;
	}
}

const char *cgroup_name(struct cgroup_names *names, uint64_t id)
{
	if (intern_find(&names->ids, &id, sizeof(id)) == INTERN_NONE && !names->is_fresh)
		cgroup_names_read(names);

	uint32_t index = intern_find(&names->ids, &id, sizeof(id));

	return index == INTERN_NONE ? NULL
				    : intern_key(&names->paths, names->path_of_id.items[index]);
}
