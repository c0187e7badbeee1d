#include "deliver/rotation.h"

#include "util/basics.h"
#include "util/scope.h"

#include <dirent.h>
#include <sys/stat.h>

/* Not a dash, or --keep could remove a user's file that is named after a range of times. */
#define REPEAT_MARK '~'

DEFINE_AUTO(DIR *, closedir)

bool rotation_has_fields(const char *pattern)
{
	return strchr(pattern, '%');
}

/* Where a repeat's number goes. A dot before the last field is part of the name. */
static size_t ending_length(const char *pattern)
{
	return strlen(strchrnul(strrchr(pattern, '%'), '.'));
}

static bool format_time(char *path, size_t size, const char *pattern, const struct tm *time)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	return strftime(path, size, pattern, time) > 0;
#pragma GCC diagnostic pop
}

static bool is_repeat_number(const char *text, size_t length)
{
	return length > 1 && *text == REPEAT_MARK && strspn(text + 1, "0123456789") == length - 1;
}

/* A match gets the file removed, so formatting the parsed time must give the very same name. */
static bool could_have_named(const char *pattern, const char *path)
{
	size_t ending = ending_length(pattern), stem = strlen(pattern) - ending;
	AUTO_FREE char *stem_pattern = strndup(pattern, stem);
	struct tm time = {0};
	char again[PATH_MAX];
	const char *rest = stem_pattern ? strptime(path, stem_pattern, &time) : NULL;

	if (!rest || !ends_with(rest, pattern + stem) ||
	    !format_time(again, sizeof(again), stem_pattern, &time))
		return false;

	size_t between = strlen(rest) - ending;

	return strlen(again) == (size_t)(rest - path) && starts_with(path, again) &&
	       (!between || is_repeat_number(rest, between));
}

static uint64_t modified_ns(const char *path)
{
	struct stat status;

	if (lstat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	return (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
}

static int oldest_first(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	uint64_t a_time = modified_ns(a), b_time = modified_ns(b);

	return a_time != b_time ? COMPARE(a_time, b_time) : strverscmp(a, b);
}

static bool remember(struct rotation *rotation, const char *path, struct error *err)
{
	char *copy = strdup(path);

	if (copy && VEC_PUSH(&rotation->kept, copy))
		return true;
	free(copy);
	return error_no_memory(err);
}

static bool adopt_earlier_files(struct rotation *rotation, struct error *err)
{
	const char *pattern = rotation->pattern;
	int folder_length = (int)(basename(pattern) - pattern);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s.", folder_length, pattern);

	AUTO(closedir) DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		snprintf(path, sizeof(path), "%.*s%s", folder_length, pattern, entry->d_name);
		if (could_have_named(pattern, path) && modified_ns(path) &&
		    !remember(rotation, path, err))
			return false;
	}
	VEC_SORT(&rotation->kept, oldest_first);
	return true;
}

bool rotation_open(struct rotation *rotation, const char *pattern, size_t keep, struct error *err)
{
	const char *first_field = strchr(pattern, '%');

	*rotation = (struct rotation){.pattern = pattern, .keep = first_field ? keep : 0};
	if (first_field && strchr(first_field, '/'))
		return error_usage(err, "%s: time fields go in the file's name, not in a folder's",
				   pattern);
	return !rotation->keep || adopt_earlier_files(rotation, err);
}

void rotation_close(struct rotation *rotation)
{
	VEC_FOR_EACH(path, &rotation->kept)
		free(*path);
	VEC_FREE(&rotation->kept);
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

bool rotation_name(struct rotation *rotation, time_t start, struct error *err)
{
	const char *pattern = rotation->pattern;
	char plain[sizeof(rotation->plain)];
	struct tm local;

	if (!localtime_r(&start, &local) || !format_time(plain, sizeof(plain), pattern, &local))
		return error_usage(err, "%s gives a name that is empty or too long", pattern);
	/* Otherwise the numbers go on from the last, so that they stay in the order of time. */
	if (!equals(plain, rotation->plain)) {
		memcpy(rotation->plain, plain, sizeof(plain));
		memcpy(rotation->path, plain, sizeof(plain));
		rotation->repeat = 1;
	}
	if (!rotation_has_fields(pattern))
		return true;

	int stem = (int)(strlen(plain) - ending_length(pattern));

	while (exists(rotation->path))
		snprintf(rotation->path, sizeof(rotation->path), "%.*s%c%u%s", stem, plain,
			 REPEAT_MARK, ++rotation->repeat, plain + stem);
	return true;
}

/* A name comes round again once its first file has been removed. */
static void forget(struct rotation *rotation, const char *path)
{
	size_t count = 0;

	VEC_FOR_EACH(kept, &rotation->kept) {
		if (equals(*kept, path))
			free(*kept);
		else
			rotation->kept.items[count++] = *kept;
	}
	rotation->kept.count = count;
}

static bool remove_all_but(struct rotation *rotation, size_t newest, struct error *err)
{
	size_t extra = rotation->kept.count - MIN(rotation->kept.count, newest);
	bool pruned = true;

	if (!extra)
		return true;
	for (size_t i = 0; i < extra; i++) {
		AUTO_FREE char *path = rotation->kept.items[i];

		if (unlink(path) && errno != ENOENT)
			pruned = error_errno(err, "cannot remove %s, which is past --keep", path);
	}
	rotation->kept.count -= extra;
	memmove(rotation->kept.items, rotation->kept.items + extra,
		rotation->kept.count * sizeof(char *));
	return pruned;
}

bool rotation_prune(struct rotation *rotation, struct error *err)
{
	if (!rotation->keep || !exists(rotation->path))
		return true;
	forget(rotation, rotation->path);
	return remember(rotation, rotation->path, err) &&
	       remove_all_but(rotation, rotation->keep, err);
}

bool rotation_prune_early(struct rotation *rotation, struct error *err)
{
	forget(rotation, rotation->path);
	return !rotation->keep || remove_all_but(rotation, rotation->keep - 1, err);
}
