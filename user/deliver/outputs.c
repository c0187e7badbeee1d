#include "deliver/outputs.h"

#include "deliver/atomic_file.h"
#include "formats/format.h"
#include "util/caller.h"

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
	WITH_CALLER_RIGHTS;
	const char *stats = options->stats_path;
	bool has_table = options->rows_are_on_screen;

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
		has_table |= !format || format == &formats[FORMAT_TABLE];
	}
	if (options->naming.rows && !has_table)
		return error_usage(err, "--by chooses the rows of the table, and no output is one; "
					"add -o FILE.txt, or -o - without --format");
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

struct output {
	const char *path;
	bool is_stats, is_done;
	struct stat status; /* all zeroes if nothing is there yet */
};

struct writer {
	const struct output_options *options;
	const struct messages *messages;
	struct delivery delivery;
	struct named_profile *named; /* for the last output; the next one may need the same */
	struct naming naming;
	VEC(struct output) outputs;
	struct error *err;
	bool has_failed;
};

static bool choose_format(const struct writer *writer, const struct output *output,
			  const struct format **format, struct error *err)
{
	*format = NULL;
	return output->is_stats ||
	       format_choose(writer->options->format, output->path, format, err);
}

static const struct format *default_format(const struct output_options *options, bool on_terminal)
{
	return &formats[on_terminal || options->naming.rows ? FORMAT_TABLE : FORMAT_FOLDED];
}

static bool name_for(struct writer *writer, const struct format *format, struct error *err)
{
	struct naming naming = writer->options->naming;

	if (format != &formats[FORMAT_TABLE])
		naming.rows = ROWS_FUNCTION;
	if (format->lists_functions)
		naming = naming_for_rows(naming);
	if (writer->named && naming.rows == writer->naming.rows &&
	    naming.unnamed_apart == writer->naming.unnamed_apart)
		return true;
	named_profile_free(writer->named);
	writer->naming = naming;
	writer->named = named_profile_new(writer->delivery.profile, writer->delivery.baseline,
					  &naming, err);
	return writer->named;
}

static bool render(struct writer *writer, const struct output *output, FILE *out, bool on_terminal,
		   struct error *err)
{
	const struct delivery *delivery = &writer->delivery;
	struct rendering rendering = {
		delivery->profile, delivery->baseline, .on_terminal = on_terminal,
		.rows = writer->options->naming.rows, .filter = writer->options->filter};
	const struct format *format;

	if (output->is_stats) {
		rendering.profile = delivery->totals ? delivery->totals : delivery->profile;
		return stats_write(out, &rendering, err);
	}
	if (!choose_format(writer, output, &format, err))
		return false;
	if (!format)
		format = default_format(writer->options, on_terminal);
	if (format->is_stored && on_terminal)
		return error_set(err, NOT_FOR_A_TERMINAL);
	if (!format->is_stored && !name_for(writer, format, err))
		return false;
	rendering.named = writer->named;
	return format->write(out, &rendering, err);
}

/* One kernel address undoes KASLR. --show-offset prints those that have no name. */
static bool reveals_addresses(const struct writer *writer, const struct format *format,
			      const struct profile *profile)
{
	if (!profile)
		return false;
	if (profile_has_address_values(profile))
		return true;
	if (format && format->is_stored)
		return profile_has_kernel_addresses(profile);
	return naming_for_rows(writer->options->naming).show_offset &&
	       profile_has_unnamed_kernel_addresses(profile);
}

static enum file_audience audience_of(const struct writer *writer, const struct output *output,
				      const struct format *format)
{
	return !output->is_stats && (reveals_addresses(writer, format, writer->delivery.profile) ||
				     reveals_addresses(writer, format, writer->delivery.baseline))
		       ? FILE_PRIVATE
		       : FILE_PUBLIC;
}

static bool write_directly(struct writer *writer, const struct output *output, struct error *err)
{
	const struct format *format;

	if (!choose_format(writer, output, &format, err))
		return false;

	AUTO(atomic_file_close)
	struct atomic_file *file =
		atomic_file_open(output->path, audience_of(writer, output, format), err);

	return file &&
	       render(writer, output, atomic_file_stream(file), atomic_file_is_terminal(file),
		      err) &&
	       atomic_file_commit(file, err);
}

/* Takes along the later outputs to the same pipe, which must follow it in order. */
static bool write_in_background(struct writer *writer, const struct output *first,
				pipe_writes *pipes, struct error *err)
{
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);
	bool rendered = true;

	if (!out)
		return error_no_memory(err);
	VEC_FOR_EACH(output, &writer->outputs) {
		if (output->status.st_dev != first->status.st_dev ||
		    output->status.st_ino != first->status.st_ino)
			continue;
		output->is_done = true;
		rendered = rendered && render(writer, output, out, false, err);
	}

	bool is_whole = !ferror(out);

	if (fclose(out) != 0 || !is_whole)
		return error_no_memory(err);
	return rendered && pipes_write(pipes, first->path, &first->status, TAKE(bytes), size, err);
}

/* Keeps the last failure that is worth printing, and makes a note of the one before. */
static void record_failure(struct writer *writer, const struct error *failure)
{
	struct error *err = writer->err;
	/* A closed pipe ends a run of windows, whatever else has failed. */
	bool is_closed =
		failure->errno_value == EPIPE || (writer->has_failed && err->errno_value == EPIPE);

	if (!writer->has_failed || failure->kind != ERROR_READER_LEFT) {
		if (writer->has_failed && err->kind != ERROR_READER_LEFT)
			warnings_add(writer->messages->notes, "%s", err->message);
		*err = *failure;
	}
	if (is_closed)
		err->errno_value = EPIPE;
	writer->has_failed = true;
}

static bool is_pipe(const struct output *output)
{
	return S_ISFIFO(output->status.st_mode) || S_ISSOCK(output->status.st_mode);
}

static void write_files(struct writer *writer)
{
	const struct delivery *delivery = &writer->delivery;
	struct error failure;

	VEC_FOR_EACH(output, &writer->outputs) {
		if (output->status.st_mode && !S_ISREG(output->status.st_mode))
			continue;
		output->is_done = true;
		if (write_directly(writer, output, &failure))
			continue;
		/* What went to standard output cannot be taken back, so it is not written twice. */
		if (!delivery->make_room || equals(output->path, STANDARD_OUTPUT) ||
		    starts_with(output->path, "/dev/std") ||
		    !delivery->make_room(delivery->context, &failure) ||
		    !write_directly(writer, output, &failure))
			record_failure(writer, &failure);
	}
}

static void write_streams(struct writer *writer)
{
	pipe_writes own = {0}, *pipes = writer->delivery.pipes;
	struct error failure;
	size_t left = 0;

	VEC_FOR_EACH(output, &writer->outputs)
		left += !output->is_done;
	/* A lone pipe can hold nothing up, and so needs no copy in memory. */
	if (!pipes && left > 1)
		pipes = &own;
	VEC_FOR_EACH(output, &writer->outputs)
		if (pipes && is_pipe(output) && !output->is_done &&
		    !write_in_background(writer, output, pipes, &failure))
			record_failure(writer, &failure);
	VEC_FOR_EACH(output, &writer->outputs)
		if (!output->is_done && !write_directly(writer, output, &failure))
			record_failure(writer, &failure);
	while (own.count)
		if (!pipes_finish_one(&own, PIPES_WAIT_FOR_EVER, &failure))
			record_failure(writer, &failure);
	VEC_FREE(&own);
}

static bool list_outputs(struct writer *writer)
{
	const struct output_options *options = writer->options;
	size_t paths = options->only_named_files ? options->paths.count : path_count(options);

	for (size_t i = 0; i < paths + (options->stats_path != NULL); i++) {
		struct output output = {i < paths ? path_at(options, i) : options->stats_path,
					.is_stats = i == paths};

		if (equals(output.path, STANDARD_OUTPUT) ? fstat(STDOUT_FILENO, &output.status)
							 : stat(output.path, &output.status))
			output.status = (struct stat){0};
		if (!VEC_PUSH(&writer->outputs, output))
			return false;
	}
	return true;
}

bool outputs_write(const struct output_options *options, struct delivery delivery,
		   const struct messages *messages, struct error *err)
{
	WITH_CALLER_RIGHTS;
	struct writer writer = {options, messages, delivery, .err = err};
	struct sigaction ignore = {.sa_handler = SIG_IGN}, on_pipe, on_file_size;

	if (!list_outputs(&writer)) {
		VEC_FREE(&writer.outputs);
		return error_no_memory(err);
	}
	warnings_add(messages->progress, "%s", "");
	/* A closed pipe or a file size limit must fail one output, not end the process. */
	sigaction(SIGPIPE, &ignore, &on_pipe);
	sigaction(SIGXFSZ, &ignore, &on_file_size);
	write_files(&writer);
	write_streams(&writer);
	sigaction(SIGPIPE, &on_pipe, NULL);
	sigaction(SIGXFSZ, &on_file_size, NULL);
	named_profile_free(writer.named);
	VEC_FREE(&writer.outputs);
	return !writer.has_failed;
}
