/* kprobe-prof resolve: names kernel addresses. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/kernel_options.h"
#include "profile/profile.h"
#include "resolve/kernel/columns.h"

#include <inttypes.h>

#define NOT_AN_ADDRESS "'%.40s' is not an address; give up to 16 hex digits, with or without 0x"

static const char usage[] =
	"Usage: kprobe-prof resolve [OPTIONS] [ADDRESS...]\n\n"
	"Name kernel addresses, which come from standard input if none is given. Each gets a\n"
	"line ADDRESS<TAB>NAME+0xOFFSET<TAB>OWNER, or ADDRESS<TAB>[unknown]<TAB>- where no\n"
	"function is known to be. --lines adds a column FILE:LINE, after one for each inlined\n"
	"function. Saved files need no privileges.\n";

static const char examples[] = "  sudo kprobe-prof resolve ffffffff81234567\n"
			       "  kprobe-prof resolve --sysroot snapshot --return <stack.txt\n"
			       "  kprobe-prof resolve --vmlinux vmlinux --anchor "
			       "_stext=ffffffff9a000000 0xffffffff9a001234\n";

static const struct option_spec own_specs[] = {
	{"return", 0, NULL, option_flag, 0,
	 "They are return addresses: name the call before each one"},
	{0},
};

struct job {
	const struct named_kernel *kernel;
	unsigned int flags;
};

static bool answer(const struct job *job, const char *field, uint64_t address, struct error *err)
{
	struct kernel_lines *lines = job->kernel->lines;
	struct kpr_symbol symbol;

	if (lines && !kernel_lines_of_address(lines, address, job->flags, err))
		return false;
	printf("%s\t", field);
	if (kpr_lookup(job->kernel->resolver, address, job->flags, &symbol)) {
		print_untrusted(symbol.name);
		printf("+0x%" PRIx64 "\t", symbol.offset);
		print_untrusted(symbol.owner);
	} else {
		fputs(PROFILE_UNKNOWN "\t-", stdout);
	}
	if (lines) {
		fputs(lines->frames.count ? "\t" : "\t-", stdout);
		kernel_lines_print(lines, "\t", stdout);
	}
	putchar('\n');
	return true;
}

static ssize_t read_input(void *source __attribute__((unused)), char *buffer, size_t size,
			  struct error *err)
{
	return flush_and_read(STDIN_FILENO, "standard input", buffer, size, err);
}

/* `*bad` is the first word that is not an address, or NULL. */
static bool answer_line(const struct job *job, char *text, const char **bad, struct error *err)
{
	uint64_t address;

	*bad = NULL;
	for (const char *field; !*bad && *(field = column_next(&text));)
		if (!column_to_address(field, &address))
			*bad = field;
		else if (!answer(job, field, address, err))
			return false;
	return true;
}

static bool answer_input(const struct job *job, struct error *err)
{
	struct line_limits limits = {.line_bytes = MIB, .total_bytes = SIZE_MAX};
	AUTO(line_reader_close) struct line_reader *lines = NULL;
	bool in_title = false;
	struct line line;

	lines = line_reader_from_fn(read_input, NULL, "standard input", limits, err);
	if (!lines)
		return false;
	for (bool is_first = true; line_reader_next(lines, &line); is_first = false) {
		const char *bad;

		if (!answer_line(job, line.text, &bad, err))
			return false;
		if (bad && !in_title)
			error_set(err, "standard input:%zu: " NOT_AN_ADDRESS, line.number, bad);
		if (bad && !is_first)
			return false;
		if (in_title)
			say("warning: the first line of standard input is no address, and was "
			    "skipped");
		in_title = bad;
	}
	return line_reader_finish(lines, err) && !in_title;
}

static bool names_no_symbols(const struct kpr_options *files)
{
	return (files->modules || files->kcore) && !files->sysroot && !files->kallsyms &&
	       !files->vmlinux;
}

static bool resolve(const struct kernel_options *kernel, unsigned int flags, char **operands,
		    struct error *err)
{
	uint64_t address;

	for (char **operand = operands; *operand; operand++)
		if (!column_to_address(*operand, &address))
			return error_usage(err, NOT_AN_ADDRESS, *operand);

	AUTO_CLEAR(named_kernel_close) struct named_kernel opened = {0};
	struct job job = {&opened, flags};

	if (!named_kernel_open(&opened, kernel, err))
		return false;
	resolver_warn_of_link_addresses(opened.resolver, &kernel->library);
	if (names_no_symbols(&kernel->library))
		say("warning: --modules and --kcore hold no function names, so every address is "
		    "unknown; add --kallsyms or --vmlinux");
	for (char **operand = operands; *operand; operand++)
		if (column_to_address(*operand, &address) && !answer(&job, *operand, address, err))
			return false;
	return *operands || answer_input(&job, err);
}

int resolve_main(int argc, char **argv)
{
	struct kernel_options kernel = kernel_options_default();
	bool are_returns = false;
	const struct option_group groups[] = {
		{"Addresses", own_specs, &are_returns},
		{"Which kernel (default: the running one)", kernel_option_specs, &kernel},
		{NULL, anchor_option_specs, &kernel},
		{"Source lines", kernel_line_option_specs, &kernel},
	};
	struct command_syntax syntax = {"resolve", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;
	bool resolved = resolve(&kernel, are_returns ? KPR_RETURN_ADDRESS : 0, argv + first, &err);

	VEC_FREE(&kernel.module_files);
	return resolved ? finish_stdout() : report_error(&err);
}
