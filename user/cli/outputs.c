#include "cli/outputs.h"

#include "cli/diagnostics.h"
#include "deliver/atomic_file.h"
#include "formats/flame/flame_graph.h"
#include "formats/folded.h"
#include "formats/pprof/writer.h"
#include "formats/stats.h"
#include "formats/text_table.h"
#include "util/basics.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#define STANDARD_OUTPUT "-"
#define TERMINAL_ROWS 30
#define NOT_FOR_A_TERMINAL "pprof is not for a terminal; redirect it, or give -o FILE.pb.gz"

enum format {
	FORMAT_HTML,
	FORMAT_SVG,
	FORMAT_PPROF,
	FORMAT_FOLDED,
	FORMAT_TABLE,
	FORMAT_BY_DESTINATION, /* a table on a terminal, and folded stacks anywhere else */
	FORMAT_STATS,
};

static const char *const format_names[] = {"html", "svg", "pprof", "folded", "table", NULL};
static const char *const format_endings[] = {".html", ".svg", ".pb.gz", ".folded", ".txt"};

/* What the outputs are drawn from. The named form is made when the first of them needs it. */
struct subject {
	const struct profile *profile, *baseline;
	const struct naming *naming;
	struct named_profile *named;
};

static bool option_format(void *field, const char *value, struct error *err)
{
	return option_choice(value, format_names, err) >= 0 && option_text(field, value, err);
}

#define FIELD(name) offsetof(struct output_options, name)

#define NAMING_OPTION_SPECS \
	{"annotate", \
	 'a', \
	 NULL, \
	 option_flag, \
	 FIELD(naming.annotate), \
	 "mark kernel frames _[k], JIT frames _[j] and inlined ones _[i]"}, \
		{"show-module", \
		 0, \
		 NULL, \
		 option_flag, \
		 FIELD(naming.show_module), \
		 "name frames module`function"}, \
		{"show-offset", \
		 0, \
		 NULL, \
		 option_flag, \
		 FIELD(naming.show_offset), \
		 "name frames function+0x1f"}, \
	{ \
		"show-lines", 0, NULL, option_flag, FIELD(naming.show_lines), \
			"name frames function (file.c:12), where the profile has lines" \
	}

const struct option_spec output_option_specs[] = {
	{"output", 'o', "FILE", option_repeated, FIELD(paths),
	 "write here; repeatable. The ending gives the format: .html, .svg, .pb.gz (pprof), "
	 ".folded or .txt (table). Default: a table on a terminal, else folded stacks"},
	{"format", 0, "html|svg|pprof|folded|table", option_format, FIELD(format),
	 "write this format, whatever the ending"},
	{"stats", 0, "FILE", option_text, FIELD(stats_path),
	 "write the counts of events seen, recorded and lost, as JSON"},
	NAMING_OPTION_SPECS,
	{0},
};

const struct option_spec comparison_option_specs[] = {
	{"output", 'o', "FILE", option_repeated, FIELD(paths),
	 "write here; repeatable. The ending gives the format: .html, .svg, .folded or .txt "
	 "(table). Default: a table on a terminal, else folded stacks"},
	{"format", 0, "html|svg|folded|table", option_format, FIELD(format),
	 "write this format, whatever the ending"},
	NAMING_OPTION_SPECS,
	{0},
};

static bool choose_format(const struct output_options *options, const char *path,
			  enum format *format, struct error *err)
{
	for (*format = 0; *format < ARRAY_SIZE(format_endings); (*format)++)
		if (options->format ? equals(options->format, format_names[*format])
				    : ends_with(path, format_endings[*format]))
			return true;
	*format = FORMAT_BY_DESTINATION;
	return !strchr(basename(path), '.') ||
	       error_usage(
		       err,
		       "cannot tell the format of %s; end it in .html, .svg, .pb.gz, .folded or "
		       ".txt, or give --format",
		       path);
}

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
		enum format format;

		if (stats && equals(stats, path) && !equals(path, STANDARD_OUTPUT) &&
		    !starts_with(path, "/dev/"))
			return error_usage(
				err, "--stats and --output both name %s; give each its own", path);
		if (!choose_format(options, path, &format, err) || !atomic_file_check(path, err))
			return false;
		if (format == FORMAT_PPROF && is_terminal(path))
			return error_set(err, NOT_FOR_A_TERMINAL);
	}
	return !stats || atomic_file_check(stats, err);
}

bool outputs_check_comparison(const struct output_options *options, struct error *err)
{
	for (size_t i = 0; i < path_count(options); i++) {
		enum format format;

		if (choose_format(options, path_at(options, i), &format, err) &&
		    format == FORMAT_PPROF)
			return error_usage(err, "pprof cannot hold a comparison; write .html, "
						".svg, .txt or .folded");
	}
	return outputs_check(options, err);
}

static bool render(struct atomic_file *file, enum format format, struct subject *subject,
		   struct error *err)
{
	FILE *out = atomic_file_stream(file);
	bool on_terminal = atomic_file_is_terminal(file);

	if (format == FORMAT_STATS)
		return stats_write(out, subject->profile, err);
	if (format == FORMAT_PPROF && on_terminal)
		return error_set(err, NOT_FOR_A_TERMINAL);
	if (format == FORMAT_PPROF)
		return pprof_write(out, subject->profile, err);
	if (!subject->named)
		subject->named = named_profile_new(subject->profile, subject->baseline,
						   subject->naming, err);
	if (!subject->named)
		return false;
	if (format == FORMAT_HTML)
		return flame_html_write(out, subject->profile, subject->named, err);
	if (format == FORMAT_SVG)
		return flame_svg_write(out, subject->profile, subject->named, err);
	if (format == FORMAT_TABLE || (format == FORMAT_BY_DESTINATION && on_terminal))
		return table_write(out, subject->profile, subject->baseline, subject->named,
				   on_terminal ? TERMINAL_ROWS : SIZE_MAX, err);
	return folded_write(out, subject->named, err);
}

static bool write_file(const char *path, enum format format, struct subject *subject,
		       struct error *err)
{
	AUTO(atomic_file_close) struct atomic_file *file = atomic_file_open(path, err);

	return file && render(file, format, subject, err) && atomic_file_commit(file, err);
}

/* The caller gets the last failure, so any before it is reported here. */
static void note_failure(bool *all_written, const struct error *failure, struct error *err)
{
	if (!*all_written)
		report_error(err);
	*all_written = false;
	*err = *failure;
}

static bool write_files(const struct output_options *options, struct subject *subject,
			struct error *err)
{
	bool all_written = true;
	struct error failure;

	for (size_t i = 0; i < path_count(options); i++) {
		const char *path = path_at(options, i);
		enum format format;

		if (!choose_format(options, path, &format, &failure) ||
		    !write_file(path, format, subject, &failure))
			note_failure(&all_written, &failure, err);
	}
	if (options->stats_path &&
	    !write_file(options->stats_path, FORMAT_STATS, subject, &failure))
		note_failure(&all_written, &failure, err);
	return all_written;
}

bool outputs_write(const struct output_options *options, const struct profile *profile,
		   const struct profile *baseline, struct error *err)
{
	struct subject subject = {profile, baseline, &options->naming};
	struct sigaction ignore = {.sa_handler = SIG_IGN}, on_pipe, on_file_size;

	clear_progress();
	/* A closed pipe or a file size limit must fail one output, not end the process. */
	sigaction(SIGPIPE, &ignore, &on_pipe);
	sigaction(SIGXFSZ, &ignore, &on_file_size);

	bool written = write_files(options, &subject, err);

	sigaction(SIGPIPE, &on_pipe, NULL);
	sigaction(SIGXFSZ, &on_file_size, NULL);
	named_profile_free(subject.named);
	return written;
}
