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

bool cgroup_find_id(const char *path, uint64_t *id, struct error *err)
{
	WITH_CALLER_RIGHTS;
	const char *below_root = path + strspn(path, "/");
	char root[PATH_MAX];

	if (id_of_directory(AT_FDCWD, path, id))
		return true;
	if (!find_root(root))
		return error_set(err, "--cgroup needs the version 2 hierarchy, which is not "
				      "mounted here; choose by --pid or --comm instead");

	AUTO_CLOSE int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return id_of_directory(root_fd, *below_root ? below_root : ".", id) ||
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

static void read_hierarchy(struct cgroup_names *names)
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
		read_hierarchy(names);

	uint32_t index = intern_find(&names->ids, &id, sizeof(id));

	return index == INTERN_NONE ? NULL
				    : intern_key(&names->paths, names->path_of_id.items[index]);
}
