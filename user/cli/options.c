#include "cli/options.h"

#include "cli/diagnostics.h"
#include "util/basics.h"
#include "util/scope.h"
#include "util/text.h"

#include <getopt.h>

#define HELP_COLUMN 28
#define HELP_WIDTH 80
/* getopt_long gives this plus the option's index, past every letter. */
#define FIRST_LONG_CODE 256

static const struct option_spec help_option = {"help", 'h', .help = "show this help"};

struct bound_option {
	const struct option_spec *spec;
	char *target;
};

typedef VEC(struct bound_option) bound_options;

void print_wrapped(const char *text, int column, int indent)
{
	while (*text) {
		int word = (int)strcspn(text, " ");

		if (column > indent && column + 1 + word > HELP_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", MAX(indent - column, 1), "", word, text);
		text += word + (text[word] == ' ');
	}
	putchar('\n');
}

static void print_option(const struct option_spec *spec)
{
	int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

	column += printf("--%s", spec->name);
	if (spec->value_name)
		column += printf(" %s", spec->value_name);
	if (column >= HELP_COLUMN - 1) {
		putchar('\n');
		column = 0;
	}
	print_wrapped(spec->help, column, HELP_COLUMN);
}

static void print_help(const struct command_syntax *syntax)
{
	fputs(syntax->usage, stdout);
	for (size_t i = 0; i < syntax->group_count; i++) {
		if (syntax->groups[i].title)
			printf("\n%s:\n", syntax->groups[i].title);
		for (const struct option_spec *spec = syntax->groups[i].specs; spec->name; spec++)
			print_option(spec);
	}
	putchar('\n');
	print_option(&help_option);
	if (syntax->examples)
		printf("\nExamples:\n%s", syntax->examples);
}

static bool bind_options(const struct command_syntax *syntax, bound_options *options)
{
	for (size_t i = 0; i < syntax->group_count; i++) {
		const struct option_group *group = &syntax->groups[i];

		for (const struct option_spec *spec = group->specs; spec->name; spec++)
			if (!VEC_PUSH(options, (struct bound_option){spec, group->target}))
				return false;
	}
	return VEC_PUSH(options, (struct bound_option){&help_option, NULL});
}

static const struct bound_option *option_of(const bound_options *options, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &options->items[code - FIRST_LONG_CODE];
	VEC_FOR_EACH(option, options)
		if (code && option->spec->letter == code)
			return option;
	return NULL;
}

static bool reject_unknown(const struct command_syntax *syntax, const bound_options *options,
			   const char *word, struct error *err)
{
	const char *space = syntax->name ? " " : "", *command = syntax->name ? syntax->name : "";
	const char *nearest = NULL;
	size_t best = 3;
	char name[64];

	if (optopt)
		return error_usage(err, "no option '-%c' (see 'kprobe-prof%s%s --help')", optopt,
				   space, command);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	VEC_FOR_EACH(option, options) {
		const char *known = option->spec->name;
		size_t distance = starts_with(known, name) ? 1 : text_distance(name, known);

		if (distance < best) {
			best = distance;
			nearest = known;
		}
	}
	if (nearest)
		return error_usage(err, "no option '--%s'; did you mean '--%s'?", name, nearest);
	return error_usage(err, "no option '--%s' (see 'kprobe-prof%s%s --help')", name, space,
			   command);
}

static bool apply(const struct command_syntax *syntax, const bound_options *options, int code,
		  const char *word, struct error *err)
{
	bool misused = code == '?' || code == ':';
	const struct bound_option *option = option_of(options, misused ? optopt : code);

	if (!option)
		return reject_unknown(syntax, options, word, err);

	const struct option_spec *spec = option->spec;

	if (misused && spec->value_name)
		return error_usage(err, "--%s needs a value: %s", spec->name, spec->value_name);
	if (misused)
		return error_usage(err, "--%s takes no value", spec->name);
	if (spec == &help_option) {
		print_help(syntax);
		exit(finish_stdout());
	}
	return spec->parse(option->target + spec->offset, optarg, err) ||
	       error_prefix(err, "--%s", spec->name);
}

static bool parse(const struct command_syntax *syntax, const bound_options *options, int argc,
		  char **argv, struct error *err)
{
	AUTO_FREE struct option *longs = calloc(options->count + 1, sizeof(*longs));
	AUTO_FREE char *letters = calloc(options->count + 2, 2);

	if (!longs || !letters)
		return error_no_memory(err);

	char *end = stpcpy(letters, syntax->operands_end_options ? "+:" : ":");

	for (size_t i = 0; i < options->count; i++) {
		const struct option_spec *spec = options->items[i].spec;

		longs[i] = (struct option){spec->name, spec->value_name != NULL, NULL,
					   FIRST_LONG_CODE + (int)i};
		if (spec->letter)
			*end++ = spec->letter;
		if (spec->letter && spec->value_name)
			*end++ = ':';
	}
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
		if (!apply(syntax, options, code, argv[optind - 1], err))
			return false;
	return true;
}

int options_parse(const struct command_syntax *syntax, int argc, char **argv)
{
	AUTO_VEC bound_options options = {0};
	struct error err;
	bool parsed = bind_options(syntax, &options) ? parse(syntax, &options, argc, argv, &err)
						     : error_no_memory(&err);

	if (!parsed)
		exit(report_error(&err));
	return optind;
}
