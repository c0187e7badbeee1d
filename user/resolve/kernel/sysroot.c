#include "resolve/kernel/sysroot.h"

#include "resolve/kernel/columns.h"

#define VERSION_PREFIX "Linux version "

struct path sysroot_path(const char *root, const char *file)
{
	struct path path;

	if (snprintf(path.text, sizeof(path.text), "%s%s", root, file) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	return path;
}

struct kernel_identity sysroot_identity(const char *root)
{
	struct kernel_identity kernel = {
		.build_id = build_id_of_notes_file(sysroot_path(root, SYSROOT_NOTES).text)};
	struct path path = sysroot_path(root, SYSROOT_VERSION);
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(path.text, KERNEL_TEXT_LIMITS, IGNORE_ERROR);
	struct line line;

	while (lines && line_reader_next(lines, &line)) {
		if (!starts_with(line.text, VERSION_PREFIX))
			continue;
		line.text += strlen(VERSION_PREFIX);

		const char *release = column_next(&line.text);

		/* The release becomes part of paths. */
		if (!strchr(release, '/'))
			snprintf(kernel.release, sizeof(kernel.release), "%s", release);
	}
	return kernel;
}

bool kernel_is_older_than(const struct kernel_identity *kernel, unsigned long major,
			  unsigned long minor)
{
	char *rest;
	unsigned long its_major = strtoul(kernel->release, &rest, 10);

	if (*rest != '.')
		return false;
	return its_major != major ? its_major < major : strtoul(rest + 1, NULL, 10) < minor;
}
