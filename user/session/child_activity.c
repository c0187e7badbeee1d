#include "session/child_activity.h"

#include "collect/cpus.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <glob.h>

/* It is only a hint, so it must not slow the start. */
#define MOST_PROCESSES 1000
/* With some events, the descendants must have done this many times the work. */
#define NOTABLE_RATIO 10

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_USER_TIME = 14,
	STAT_ENDED_CHILDREN_USER_TIME = 16,
	STAT_ENDED_CHILDREN_SYSTEM_TIME = 17,
};

static void add_times(int pid, uint64_t *own, uint64_t *of_ended_children)
{
	struct error ignored;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	AUTO_FREE char *stat = file_read(path, 4 * KIB, NULL, &ignored);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int field = STAT_STATE; at && field <= STAT_ENDED_CHILDREN_SYSTEM_TIME; field++)
		if ((at = strchr(at + 1, ' ')) && field >= STAT_USER_TIME)
			*(field < STAT_ENDED_CHILDREN_USER_TIME ? own : of_ended_children) +=
				strtoull(at, NULL, 10);
}

static void add_listed(const char *path, id_list *family)
{
	struct error ignored;
	AUTO_FREE char *text = file_read(path, MIB, NULL, &ignored);

	for (char *at = text; at && family->count < MOST_PROCESSES;) {
		int pid = (int)strtol(at, &at, 10);

		if (pid <= 0 || (!id_list_has(family, pid) && !VEC_PUSH(family, pid)))
			break;
	}
}

static void add_children(int pid, id_list *family)
{
	char pattern[48];
	glob_t lists;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &lists))
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++)
		add_listed(lists.gl_pathv[i], family);
	globfree(&lists);
}

struct family_time family_time_now(const struct target_config *targets)
{
	struct family_time time = {0};
	id_list family = {0};

	if (targets->children || targets->command)
		return time;
	VEC_FOR_EACH(pid, &targets->pids)
		if (!VEC_PUSH(&family, *pid))
			break;
	for (size_t i = 0; i < family.count; i++) {
		add_times(family.items[i], i < targets->pids.count ? &time.own : &time.descendants,
			  &time.descendants);
		add_children(family.items[i], &family);
	}
	VEC_FREE(&family);
	return time;
}

void suggest_children(const struct target_config *targets, struct family_time at_start,
		      bool saw_events, const struct warnings *notes)
{
	struct family_time now = family_time_now(targets);
	uint64_t own = now.own - MIN(now.own, at_start.own);
	uint64_t theirs = now.descendants - MIN(now.descendants, at_start.descendants);

	if (theirs > (saw_events ? NOTABLE_RATIO * (own + 1) : 0))
		warnings_add(
			notes,
			"--pid leaves out child processes, which ran for %.2f s meanwhile; add "
			"--children to profile them too",
			(double)theirs / (double)sysconf(_SC_CLK_TCK));
}
