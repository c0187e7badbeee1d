#include "util/files.h"

#include "util/basics.h"
#include "util/scope.h"
#include "util/vec.h"

#include <fcntl.h>

typedef VEC(char) contents;

static bool read_all(int folder, const char *path, size_t limit, contents *into, struct error *err)
{
	AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	while (into->count <= limit) {
		if (!VEC_RESERVE(into, into->count + 4 * KIB))
			return error_no_memory(err);

		ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, into->items + into->count, into->capacity - into->count));

		if (got < 0)
			return error_errno(err, "cannot read %s", path);
		if (!got)
			return true;
		into->count += (size_t)got;
	}
	return error_set(err, "%s is larger than the limit of %zu bytes", path, limit);
}

char *file_read_at(int folder, const char *path, size_t limit, size_t *size, struct error *err)
{
	contents text = {0};

	if (!read_all(folder, path, limit, &text, err)) {
		VEC_FREE(&text);
		return NULL;
	}
	text.items[text.count] = '\0';
	if (size)
		*size = text.count;
	return text.items;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
	return file_read_at(AT_FDCWD, path, limit, size, err);
}

long file_read_number(const char *path, long fallback)
{
	AUTO_FREE char *text = file_read(path, 4 * KIB, NULL, IGNORE_ERROR);
	char *end = text;
	long number = text ? strtol(text, &end, 10) : 0;

	return end == text ? fallback : number;
}
