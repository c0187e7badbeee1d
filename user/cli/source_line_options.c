#include "cli/source_line_options.h"

#include "cli/diagnostics.h"
#include "cli/session.h"
#include "collect/config.h"
#include "profile/source_lines.h"
#include "resolve/dwarf/kernel_files.h"
#include "resolve/kernel/sysroot.h"
#include "track/user/user_code.h"

#define FIELD(name) offsetof(struct source_options, name)

const struct option_spec source_option_specs[] = {
	{"lines", 0, NULL, option_flag, FIELD(lines),
	 "add inlined frames, files and lines, where there is debug information"},
	{"vmlinux", 0, "FILE", option_text, FIELD(vmlinux),
	 "take the kernel's from FILE, not from the usual places; implies --lines"},
	{"debuginfod", 0, NULL, option_flag, FIELD(debuginfod),
	 "fetch what is missing from the servers in $DEBUGINFOD_URLS; implies --lines"},
	{0},
};

struct line_finder {
	struct debug_files files;
	struct bpf_lines bpf;
	struct kernel_identity running;
};

bool line_finder_open(const struct source_options *options, const struct naming *naming,
		      struct line_finder **finder, struct error *err)
{
	*finder = NULL;
	if (!options->lines && !options->vmlinux && !options->debuginfod && !naming->show_lines)
		return true;
	if (options->vmlinux && access(options->vmlinux, R_OK) != 0)
		return error_errno(err, "--vmlinux: cannot read %s", options->vmlinux);

	AUTO(line_finder_free) struct line_finder *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory(err);
	opened->files.vmlinux = options->vmlinux;
	opened->files.warnings = &stderr_warnings;
	if (options->debuginfod && !(opened->files.servers = debuginfod_open(err)))
		return error_prefix(err, "--debuginfod");
	*finder = TAKE(opened);
	return true;
}

void line_finder_free(struct line_finder *finder)
{
	if (!finder)
		return;
	debug_files_clear(&finder->files);
	debuginfod_close(finder->files.servers);
	bpf_lines_clear(&finder->bpf);
	free(finder);
}

static void keep_bpf_lines(void *context, int program_fd)
{
	struct line_finder *finder = context;

	if (!bpf_lines_add(&finder->bpf, program_fd))
		warnings_add(&stderr_warnings, "out of memory; a BPF program will have no lines");
}

static int open_binary(void *code, const struct profile *profile, mapping_id mapping)
{
	return user_code_open_file(code, profile, mapping);
}

static int open_debug_file(void *code, const struct profile *profile, mapping_id mapping)
{
	return user_code_open_debug_file(code, profile, mapping);
}

/* A window is worth keeping without its lines, so a failure is only a warning. */
static void add_to_window(void *context, struct profile *profile, struct user_code *user_code)
{
	struct line_finder *finder = context;
	struct live_files live = {open_binary, open_debug_file, user_code};
	struct line_sources sources = {&finder->files, user_code ? &live : NULL, &finder->bpf};
	struct error err;

	profile->origin.kernel_release = profile_add_string(profile, finder->running.release);
	if (!profile_add_source_lines(profile, &sources, &err))
		warnings_add(&stderr_warnings, "%s; this profile lacks lines", err.message);
	bpf_lines_age(&finder->bpf);
}

bool line_finder_follow(struct line_finder *finder, struct session *session, struct error *err)
{
	if (!finder)
		return true;
	finder->running = sysroot_identity("");
	session_observe(session, &(struct window_observer){keep_bpf_lines, add_to_window, finder});
	if (!finder->files.vmlinux)
		return true;

	/* Better to refuse it now than after the run. */
	struct kernel_search search = {"", finder->files.vmlinux, finder->files.servers};
	AUTO(debug_info_free)
	struct debug_info *trial =
		kernel_files_open_named(&search, finder->running.build_id.hex, err);

	return trial;
}

bool line_finder_apply(struct line_finder *finder, struct profile *profile, const char *name,
		       struct error *err)
{
	if (!finder)
		return true;
	if (profile_sample_count(profile) && profile_mapping_count(profile) == 1)
		warnings_add(&stderr_warnings,
			     "%s has no addresses to find lines by; record with -o FILE.pb.gz",
			     name);
	return profile_add_source_lines(profile, &(struct line_sources){&finder->files}, err) ||
	       error_prefix(err, "%s", name);
}
