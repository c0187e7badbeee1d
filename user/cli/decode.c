/* kprobe-prof decode: adds names and source lines to a kernel log. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/kernel_options.h"
#include "resolve/log/decoder.h"
#include "util/caller.h"

#include <fcntl.h>
#include <poll.h>

/* So long without input, and the writer is taken to be waiting for something, as `dmesg -w` is. */
#define PAUSE_MS 500

static const char usage[] =
	"Usage: kprobe-prof decode [OPTIONS] [FILE]\n\n"
	"Copy a kernel log, such as an oops, a WARN, /proc/PID/stack or dmesg's output, and add\n"
	"the name of each code address at the end of its line. With --lines, add files, lines and\n"
	"inlined functions, also to frames that the kernel has named. A kernel whose function\n"
	"sizes differ from the log's is refused. Reads standard input if there is no FILE.\n";

static const char examples[] =
	"  sudo dmesg | sudo kprobe-prof decode --lines\n"
	"  kprobe-prof decode --lines --vmlinux vmlinux --ko mine.ko oops.txt\n"
	"  kprobe-prof decode --sysroot snapshot trace.txt\n";

struct log_source {
	int fd;
	struct log_decoder *decoder;
};

static ssize_t read_log(void *context, char *buffer, size_t size, struct error *err)
{
	const struct log_source *source = context;

	if (poll(&(struct pollfd){source->fd, POLLIN}, 1, PAUSE_MS) == 0 &&
	    !log_decoder_flush(source->decoder, err))
		return -1;
	return flush_and_read(source->fd, source->decoder->name, buffer, size, err);
}

static bool copy_log(struct log_source *source, struct error *err)
{
	struct line_limits limits = {MIB, SIZE_MAX, .keeps_blanks = true};
	AUTO(line_reader_close) struct line_reader *lines = NULL;

	lines = line_reader_from_fn(read_log, source, source->decoder->name, limits, err);
	if (!lines)
		return false;
	for (struct line line; line_reader_next(lines, &line);)
		if (!log_decoder_add(source->decoder, &line, err))
			return false;
	return log_decoder_flush(source->decoder, err) && line_reader_finish(lines, err);
}

static int open_log(const char *path)
{
	WITH_CALLER_RIGHTS;

	return path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static bool decode(const struct kernel_options *options, char **operands, struct error *err)
{
	const char *path = *operands && !equals(*operands, "-") ? *operands : NULL;
	const char *name = path ? path : "standard input";

	if (*operands && operands[1])
		return error_usage(err, "decode takes one file; join several with cat");

	AUTO_CLOSE int fd = open_log(path);
	AUTO_CLEAR(named_kernel_close) struct named_kernel kernel = {0};

	if (fd < 0)
		return error_errno(err, "cannot open %s", name);
	if (!named_kernel_open(&kernel, options, err))
		return false;

	AUTO_CLEAR(log_decoder_clear)
	struct log_decoder decoder = {{kernel.resolver, kernel.lines, &stderr_warnings},
				      name,
				      stdout,
				      isatty(STDOUT_FILENO)};

	if (!copy_log(&(struct log_source){fd, &decoder}, err))
		return false;
	fflush(stdout);
	if (decoder.named_by_link_address)
		resolver_warn_of_link_addresses(kernel.resolver, &options->library);
	return true;
}

int decode_main(int argc, char **argv)
{
	struct kernel_options kernel = kernel_options_default();
	const struct option_group groups[] = {
		{"Which kernel (default: the running one)", kernel_option_specs, &kernel},
		{NULL, anchor_option_specs, &kernel},
		{"Source lines", kernel_line_option_specs, &kernel},
	};
	struct command_syntax syntax = {"decode", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;
	bool decoded = decode(&kernel, argv + first, &err);

	VEC_FREE(&kernel.module_files);
	return decoded ? finish_stdout() : report_error(&err);
}
