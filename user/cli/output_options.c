#include "cli/output_options.h"

#include "deliver/push/server.h"
#include "formats/format.h"

static bool option_format(void *field, const char *value, struct error *err)
{
	const char *names[FORMATS + 1] = {0};

	for (enum format_id id = 0; id < FORMATS; id++)
		names[id] = formats[id].name;
	return option_choice(value, names, err) >= 0 && option_text(field, value, err);
}

static bool option_value(void *field, const char *value, struct error *err)
{
	int choice = option_choice(value, (const char *[]){"weight", "hits", NULL}, err);

	*(bool *)field = choice > 0;
	return choice >= 0;
}

static bool option_rows(void *field, const char *value, struct error *err)
{
	int choice = option_choice(value, row_kind_names, err);

	if (choice >= 0)
		*(enum row_kind *)field = choice;
	return choice >= 0;
}

#define FIELD(name) offsetof(struct output_options, name)

const struct option_spec output_option_specs[] = {
	{"output", 'o', "FILE", option_repeated, FIELD(paths),
	 "write here; repeatable. The ending gives the format: .html, .svg, .pb.gz (pprof), "
	 ".folded or .txt (table). Default: a table on a terminal, else folded stacks"},
	{"format", 0, "html|svg|pprof|folded|table", option_format, FIELD(format),
	 "write this format, whatever the ending"},
	{"stats", 0, "FILE", option_text, FIELD(stats_path),
	 "write the counts of events seen, recorded and lost, as JSON"},
	{0},
};

const struct option_spec comparison_option_specs[] = {
	{"output", 'o', "FILE", option_repeated, FIELD(paths),
	 "write here; repeatable. The ending gives the format: .html, .svg, .folded or .txt "
	 "(table). Default: a table on a terminal, else folded stacks"},
	{"format", 0, "html|svg|folded|table", option_format, FIELD(format),
	 "write this format, whatever the ending"},
	{"absolute", 0, NULL, option_flag, FIELD(naming.is_absolute),
	 "compare amounts, not shares; BEFORE is scaled to AFTER's duration if both have one"},
	{0},
};

const struct option_spec naming_option_specs[] = {
	{"value", 0, "weight|hits", option_value, FIELD(naming.by_hits),
	 "hits weighs each stack by how many events it had, not by their time or field"},
	{"by", 0, "function|thread|module|line|offset", option_rows, FIELD(naming.rows),
	 "what the table's rows are; it makes the table the default format. line implies --lines"},
	{"annotate", 'a', NULL, option_flag, FIELD(naming.annotate),
	 "mark kernel frames _[k], JIT frames _[j] and inlined ones _[i]"},
	{"show-module", 0, NULL, option_flag, FIELD(naming.show_module),
	 "name frames module`function"},
	{"show-offset", 0, NULL, option_flag, FIELD(naming.show_offset),
	 "name frames function+0x1f"},
	{"show-lines", 0, NULL, option_flag, FIELD(naming.show_lines),
	 "name frames function (file.c:12), where the profile has lines"},
	{0},
};

const struct option_spec interval_option_specs[] = {
	{"interval", 0, "TIME", option_duration, offsetof(struct window_files, interval_ns),
	 "write a profile for each window of this length; file names take strftime fields"},
	{"keep", 0, "N", option_positive, offsetof(struct window_files, keep),
	 "remove all but the newest N files of each name"},
	{0},
};

#undef FIELD
#define FIELD(name) offsetof(struct push_options, name)

const struct option_spec push_option_specs[] = {
	{"push", 0, "URL", option_text, FIELD(url),
	 "send each profile to the Grafana Pyroscope server at URL"},
	{"push-label", 0, "NAME=VALUE", option_repeated, FIELD(labels),
	 "label what is pushed; repeatable (defaults: service_name=kprobe-prof, and hostname)"},
	{"push-auth", 0, "FILE", option_text, FIELD(auth_path),
	 "read USER:PASSWORD or a bearer token from FILE (default: $" PUSH_AUTH_VARIABLE ")"},
	{"push-tenant", 0, "ID", option_text, FIELD(tenant), "the tenant, sent as X-Scope-OrgID"},
	{"push-ca", 0, "FILE", option_text, FIELD(ca_path),
	 "trust the authorities in this PEM file instead of the system's"},
	{"push-timeout", 0, "TIME", option_duration, FIELD(timeout_ns),
	 "limit each request, and the wait at exit (default: 10)"},
	{0},
};
