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
	"line ADDRESS<TAB>NAME+0xOFFSET<TAB>OWNER, or ADDRESS<TAB>[unknown]<TAB>- where no "
	"function\n"
	"is known to be. Saved files need no privileges.\n";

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
	const struct kpr_resolver *resolver;
	unsigned int flags;
};

static bool answer(const struct job *job, const char *field)
{
	struct kpr_symbol symbol;
	uint64_t address;

	if (!column_to_address(field, &address))
		return false;
	printf("%s\t", field);
	if (!kpr_lookup(job->resolver, address, job->flags, &symbol)) {
		puts(PROFILE_UNKNOWN "\t-");
		return true;
	}
	print_untrusted(symbol.name);
	printf("+0x%" PRIx64 "\t", symbol.offset);
	print_untrusted(symbol.owner);
	putchar('\n');
	return true;
}

/* A program at the other end of a pipe may wait for one answer before it asks again. */
static ssize_t flush_and_read(void *source __attribute__((unused)), char *buffer, size_t size,
			      struct error *err)
{
	if (fflush(stdout)) {
		error_of_stdout(err);
		return -1;
	}

	ssize_t got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer, size));

	if (got < 0)
		error_errno(err, "cannot read standard input");
	return got;
}

/* Gives the first word that is not an address, or NULL. */
static const char *answer_line(const struct job *job, char *text)
{
	for (const char *field; *(field = column_next(&text));)
		if (!answer(job, field))
			return field;
	return NULL;
}

static bool answer_input(const struct job *job, struct error *err)
{
	struct line_limits limits = {.line_bytes = MIB, .total_bytes = SIZE_MAX};
	AUTO(line_reader_close) struct line_reader *lines = NULL;
	bool in_title = false;
	struct line line;

	lines = line_reader_from_fn(flush_and_read, NULL, "standard input", limits, err);
	if (!lines)
		return false;
	for (bool is_first = true; line_reader_next(lines, &line); is_first = false) {
		const char *bad = answer_line(job, line.text);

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

	AUTO(kpr_close) struct kpr_resolver *resolver = kernel_options_open(kernel, err);
	struct job job = {resolver, flags};

	if (!resolver)
		return false;
	if (names_no_symbols(&kernel->library))
		say("warning: --modules and --kcore hold no function names, so every address is "
		    "unknown; add --kallsyms or --vmlinux");
	for (char **operand = operands; *operand; operand++)
		answer(&job, *operand);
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
	};
	struct command_syntax syntax = {"resolve", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;

	if (!resolve(&kernel, are_returns ? KPR_RETURN_ADDRESS : 0, argv + first, &err))
		return report_error(&err);
	return finish_stdout();
}
