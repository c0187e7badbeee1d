#include "deliver/outputs.h"

#include "deliver/atomic_file.h"
#include "formats/format.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#define STANDARD_OUTPUT "-"
#define NOT_FOR_A_TERMINAL "pprof is not for a terminal; redirect it, or give -o FILE.pb.gz"

static size_t path_count(const struct output_options *options)
{
	return MAX(options->paths.count, 1);
}

static const char *path_at(const struct output_options *options, size_t index)
{
	return options->paths.count ? options->paths.items[index] : STANDARD_OUTPUT;
}

static bool is_terminal(const char *path)
{
	struct stat file;

	if (equals(path, STANDARD_OUTPUT))
		return isatty(STDOUT_FILENO);
	if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode))
		return false;

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

	return isatty(fd);
}

bool outputs_check(const struct output_options *options, struct error *err)
{
	const char *stats = options->stats_path;

	for (size_t i = 0; i < path_count(options); i++) {
		const char *path = path_at(options, i);
		const struct format *format;

		if (stats && equals(stats, path) && !equals(path, STANDARD_OUTPUT) &&
		    !starts_with(path, "/dev/"))
			return error_usage(
				err, "--stats and --output both name %s; give each its own", path);
		if (!format_choose(options->format, path, &format, err) ||
		    !atomic_file_check(path, err))
			return false;
		if (format && format->is_stored && is_terminal(path))
			return error_set(err, NOT_FOR_A_TERMINAL);
	}
	return !stats || atomic_file_check(stats, err);
}

bool outputs_check_comparison(const struct output_options *options, struct error *err)
{
	for (size_t i = 0; i < path_count(options); i++) {
		const struct format *format;

		if (format_choose(options->format, path_at(options, i), &format, err) && format &&
		    format->is_stored)
			return error_usage(err, "pprof cannot hold a comparison; write .html, "
						".svg, .txt or .folded");
	}
	return outputs_check(options, err);
}

/* `*named` is made when the first output needs it. */
static bool write_output(const struct output_options *options, const char *path,
			 struct rendering rendering, struct named_profile **named,
			 struct error *err)
{
	const struct format *format;

	if (!format_choose(options->format, path, &format, err))
		return false;

	AUTO(atomic_file_close) struct atomic_file *file = atomic_file_open(path, err);

	if (!file)
		return false;
	rendering.on_terminal = atomic_file_is_terminal(file);
	if (!format)
		format = &formats[rendering.on_terminal ? FORMAT_TABLE : FORMAT_FOLDED];
	if (format->is_stored && rendering.on_terminal)
		return error_set(err, NOT_FOR_A_TERMINAL);
	if (!format->is_stored && !*named &&
	    !(*named = named_profile_new(rendering.profile, rendering.baseline, &options->naming,
					 err)))
		return false;
	rendering.named = *named;
	return format->write(atomic_file_stream(file), &rendering, err) &&
	       atomic_file_commit(file, err);
}

static bool write_stats(const char *path, const struct profile *profile, struct error *err)
{
	AUTO(atomic_file_close) struct atomic_file *file = atomic_file_open(path, err);

	return file && stats_write(atomic_file_stream(file), &(struct rendering){profile}, err) &&
	       atomic_file_commit(file, err);
}

bool outputs_write(const struct output_options *options, struct delivery delivery,
		   const struct messages *messages, struct error *err)
{
	struct rendering rendering = {delivery.profile, delivery.baseline};
	const struct profile *accounted = delivery.totals ? delivery.totals : delivery.profile;
	size_t paths = options->only_named_files ? options->paths.count : path_count(options);
	AUTO(named_profile_free) struct named_profile *named = NULL;
	struct sigaction ignore = {.sa_handler = SIG_IGN}, on_pipe, on_file_size;
	bool all_written = true;
	struct error failure;

	warnings_add(messages->progress, "%s", "");
	/* A closed pipe or a file size limit must fail one output, not end the process. */
	sigaction(SIGPIPE, &ignore, &on_pipe);
	sigaction(SIGXFSZ, &ignore, &on_file_size);
	for (size_t i = 0; i < paths + (options->stats_path != NULL); i++) {
		if (i < paths ? write_output(options, path_at(options, i), rendering, &named,
					     &failure)
			      : write_stats(options->stats_path, accounted, &failure))
			continue;
		if (!all_written)
			warnings_add(messages->notes, "%s", err->message);
		/* A closed pipe ends a run of windows, whatever else has failed. */
		if (!all_written && err->errno_value == EPIPE)
			failure.errno_value = EPIPE;
		all_written = false;
		*err = failure;
	}
	sigaction(SIGPIPE, &on_pipe, NULL);
	sigaction(SIGXFSZ, &on_file_size, NULL);
	return all_written;
}
