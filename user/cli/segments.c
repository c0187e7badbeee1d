/* kprobe-prof segments: prints the segment map. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/kernel_options.h"
#include "util/basics.h"

#include <inttypes.h>

static const char usage[] =
	"Usage: kprobe-prof segments [OPTIONS]\n\n"
	"Print who owns each range of kernel addresses, and how its bounds are known, as lines\n"
	"of START, END, OWNER, START_SOURCE, END_SOURCE and BUILD_ID between tabs.\n"
	"END is the first address past the range. Saved files need no privileges.\n";

static const char examples[] = "  sudo kprobe-prof segments | column -t\n"
			       "  kprobe-prof segments --sysroot snapshot\n";

static bool print_segments(const struct kernel_options *kernel, const char *operand,
			   struct error *err)
{
	if (operand)
		return error_usage(err, "segments takes no operand; did you mean '--sysroot %s'?",
				   operand);

	AUTO(kpr_close) struct kpr_resolver *resolver = kernel_options_open(kernel, err);
	const struct kpr_segment *segment;

	if (resolver)
		resolver_warn_of_link_addresses(resolver, &kernel->library);
	for (size_t i = 0; resolver && (segment = kpr_segment_at(resolver, i)); i++) {
		printf("%016" PRIx64 "\t%016" PRIx64 "\t", segment->start, segment->end);
		print_untrusted(segment->owner);
		printf("\t%s\t%s\t%s\n", segment->start_source, segment->end_source,
		       segment->build_id[0] ? segment->build_id : "-");
	}
	return resolver;
}

int segments_main(int argc, char **argv)
{
	struct kernel_options kernel = kernel_options_default();
	const struct option_group groups[] = {
		{"Which kernel (default: the running one)", kernel_option_specs, &kernel},
		{NULL, anchor_option_specs, &kernel},
	};
	struct command_syntax syntax = {"segments", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;

	return print_segments(&kernel, argv[first], &err) ? finish_stdout() : report_error(&err);
}
