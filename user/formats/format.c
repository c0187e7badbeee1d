#include "formats/format.h"

#include "formats/unread_formats.h"
#include "util/text.h"

#include <ctype.h>

const struct format formats[] = {
	[FORMAT_HTML] = {"html", ".html", flame_html_write, .lists_functions = true},
	[FORMAT_SVG] = {"svg", ".svg", flame_svg_write},
	[FORMAT_PPROF] = {"pprof", ".pb.gz", pprof_write, pprof_read, .is_stored = true},
	[FORMAT_FOLDED] = {"folded", ".folded", folded_write, folded_read},
	[FORMAT_TABLE] = {"table", ".txt", text_table_write, .lists_functions = true},
};

bool format_choose(const char *name, const char *path, const struct format **format,
		   struct error *err)
{
	char endings[128] = "";

	for (enum format_id id = 0; id < FORMATS; id++) {
		*format = &formats[id];
		if (name ? equals(name, formats[id].name) : ends_with(path, formats[id].ending))
			return true;
		TEXT_APPEND(endings, id + 1 < FORMATS ? ", " : " or ", "%s", formats[id].ending);
	}
	*format = NULL;
	return !strchr(basename(path), '.') ||
	       error_usage(err, "cannot tell the format of %s; end it in %s, or give --format",
			   path, endings);
}

static bool first_line_has_count(const char *bytes, size_t size)
{
	const char *end = memchr(bytes, '\n', size), *digits = end;

	while (end && digits > bytes && isdigit((unsigned char)digits[-1]))
		digits--;
	return digits != end && digits > bytes && digits[-1] == ' ';
}

/*
 * pprof has no magic number, but its field tags and lengths are bytes that text does not have. A
 * thread's name in another tool's folded stacks can have them too.
 */
static bool is_text(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)bytes[i] < '\t')
			return first_line_has_count(bytes, size);
	return true;
}

static bool read_into(struct profile *profile, struct input *input,
		      const struct read_options *options, struct error *err)
{
	size_t size;
	const char *start = input_peek(input, &size);
	const char *advice = unread_format_advice(start);

	if (advice)
		return error_set(err, "%s is %s", input_name(input), advice);
	return formats[is_text(start, size) ? FORMAT_FOLDED : FORMAT_PPROF].read(input, options,
										 profile, err);
}

struct profile *profile_read(struct input *input, const struct read_options *options,
			     struct error *err)
{
	AUTO(profile_free) struct profile *profile = profile_new(err);

	if (!profile || !read_into(profile, input, options, err))
		return NULL;
	return profile_check(profile, err) ? TAKE(profile) : NULL;
}
