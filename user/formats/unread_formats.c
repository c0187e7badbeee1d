#include "formats/unread_formats.h"

#include "util/basics.h"
#include "util/line_reader.h"

#include <regex.h>

#define FILE_START "\\`(\xef\xbb\xbf)?[[:space:]]*"
#define PERF_SCRIPT "the output of 'perf script'; fold it with stackcollapse-perf.pl"

/* None of these matches folded stacks, whose lines have a ';' or end in a count. */
static const struct {
	const char *pattern, *advice;
} formats[] = {
	{"\\`PERFILE2", "perf's own format; fold it with 'perf script | stackcollapse-perf.pl'"},
	{"^# Samples: .* of events? '",
	 "the output of 'perf report'; run 'perf script | stackcollapse-perf.pl' instead"},
	{"^[[:blank:]]+[0-9a-f]+ [^;]* \\([^;]*\\)\r?$", PERF_SCRIPT},
	{"^[^;]* [0-9]+\\.[0-9]{6,9}: [^;]*:( [^;]*[^0-9;\r])? *\r?$", PERF_SCRIPT},
	{"^# =+\r?\n# captured on", PERF_SCRIPT},
	{"^@[[:alnum:]_]*\\[([^;]*,)? *\r?$",
	 "the output of bpftrace; fold it with stackcollapse-bpftrace.pl"},
	{"\\`FLR\\'", "a Java Flight Recorder file; convert it with 'jfrconv -o collapsed'"},
	{FILE_START "\\{[[:space:]]*\"",
	 "JSON, such as speedscope or a browser saves; export pprof or folded stacks instead"},
	{FILE_START "<(!doctype html|!DOCTYPE|\\?xml|svg )",
	 "a finished picture, not a profile; record with -o FILE.pb.gz to keep one"},
};

const char *unread_format_advice(const char *start)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		regex_t pattern;

		if (regcomp(&pattern, formats[i].pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
			continue;

		/* The bytes may end in mid-line. */
		bool matches = regexec(&pattern, start, 0, NULL, REG_NOTEOL) == 0;

		regfree(&pattern);
		if (matches)
			return formats[i].advice;
	}
	return line_reader_advice(start);
}
