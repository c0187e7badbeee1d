#include "events/tracefs.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sys/syscall.h>

#define USUAL_PLACE "/sys/kernel/tracing"
/* The largest file is the list of traceable functions, of a few megabytes. */
#define LARGEST_FILE (64 * MIB)

DEFINE_AUTO(FILE *, endmntent)

static int open_if_readable(const char *path)
{
	AUTO_CLOSE int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int events =
		root < 0 ? -1 : openat(root, "available_events", O_RDONLY | O_CLOEXEC);

	return events < 0 ? -1 : take_fd(&root);
}

/* By the mount table, because merely looking into /sys/kernel/debug/tracing mounts it there. */
static int open_mounted(bool *is_mounted)
{
	AUTO(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent entry;
	int root = -1;

	while (root < 0 && mounts && getmntent_r(mounts, &entry, strings, sizeof(strings))) {
		if (equals(entry.mnt_type, "tracefs")) {
			*is_mounted = true;
			root = open_if_readable(entry.mnt_dir);
		}
	}
	return root;
}

/* A mount that is attached nowhere, and ends with its descriptor however the process does. */
static int open_detached(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

int tracefs_open(struct error *err)
{
	bool is_mounted = false;
	int root = open_if_readable(USUAL_PLACE);

	if (root < 0)
		root = open_mounted(&is_mounted);
	if (root < 0)
		root = open_detached();
	if (root >= 0)
		return root;
	if (errno == ENODEV)
		error_set(err, "this kernel has no tracefs; use one with CONFIG_FTRACE");
	else if (is_mounted)
		error_set(err, "this user may not read tracefs; run as root, or add "
			       "CAP_DAC_READ_SEARCH");
	else
		error_set(err, "tracefs is not mounted, and this process may not mount it; run as "
			       "root, or have it mounted at " USUAL_PLACE
			       " and add CAP_DAC_READ_SEARCH");
	return -1;
}

char *tracefs_read(int root, const char *path, struct error *err)
{
	char *text = file_read_at(root, path, LARGEST_FILE, NULL, err);

	if (!text)
		error_prefix(err, "tracefs");
	return text;
}
