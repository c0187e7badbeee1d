#include "cli/kernel_options.h"

#include "cli/diagnostics.h"
#include "resolve/kernel/columns.h"
#include "util/caller.h"
#include "util/text.h"

#include <linux/capability.h>

#define FIELD(name) offsetof(struct kernel_options, library.name)

static bool parse_anchor(void *field, const char *value, struct error *err)
{
	struct kernel_options *options = field;
	const char *equals_sign = strchr(value, '=');
	size_t length = equals_sign ? (size_t)(equals_sign - value) : 0;

	if (!length || length >= sizeof(options->anchor_name) ||
	    !column_to_address(equals_sign + 1, &options->library.anchor_address))
		return error_usage(err, "'%s' is not NAME=ADDRESS, such as _stext=ffffffff9a000000",
				   value);
	snprintf(options->anchor_name, sizeof(options->anchor_name), "%.*s", (int)length, value);
	options->library.anchor_name = options->anchor_name;
	return true;
}

const struct option_spec kernel_option_specs[] = {
	{"sysroot", 0, "DIR", option_text, FIELD(sysroot),
	 "Read a snapshot, and nothing of the running kernel"},
	{"kallsyms", 0, "FILE", option_text, FIELD(kallsyms), "A copy of /proc/kallsyms"},
	{"modules", 0, "FILE", option_text, FIELD(modules), "A copy of /proc/modules"},
	{"kcore", 0, "FILE", option_text, FIELD(kcore), "A copy of /proc/kcore's headers"},
	{"vmlinux", 0, "FILE", option_text, FIELD(vmlinux),
	 "The kernel's ELF file, for true sizes (default: sought by build ID)"},
	{0},
};

const struct option_spec anchor_option_specs[] = {
	{"anchor", 0, "NAME=ADDRESS", parse_anchor, 0,
	 "Slide the vmlinux so that this marker, such as _stext, is at this address"},
	{0},
};

const struct option_spec kernel_line_option_specs[] = {
	{"lines", 0, NULL, option_flag, offsetof(struct kernel_options, lines),
	 "Add files, lines and inlined functions, where there is debug information"},
	{"ko", 0, "FILE", option_repeated, offsetof(struct kernel_options, module_files),
	 "Take a module's from FILE, as for one built out of tree; repeatable; implies --lines"},
	{"debuginfod", 0, NULL, option_flag, offsetof(struct kernel_options, debuginfod),
	 "Fetch what is missing from the servers in $DEBUGINFOD_URLS; implies --lines"},
	{0},
};

struct kernel_options kernel_options_default(void)
{
	return (struct kernel_options){.library = {.size = sizeof(struct kpr_options),
						   .warn = stderr_warnings.emit,
						   .warn_context = stderr_warnings.context}};
}

uint64_t kernel_options_capabilities(const struct kernel_options *options)
{
	const struct kpr_options *files = &options->library;

	if (files->sysroot || files->kallsyms || files->modules || files->kcore)
		return 0;
	/* It may be the running kernel's, which is read with these. None of them opens a file. */
	if (files->vmlinux)
		return CAPABILITY_BIT(CAP_SYSLOG) | CAPABILITY_BIT(CAP_SYS_ADMIN);
	return UINT64_MAX;
}

struct kpr_resolver *kernel_options_open(const struct kernel_options *options, struct error *err)
{
	WITH_CALLER_RIGHTS_AND(kernel_options_capabilities(options));

	return resolver_open(&options->library, err);
}

bool named_kernel_open(struct named_kernel *kernel, const struct kernel_options *options,
		       struct error *err)
{
	kernel->resolver = kernel_options_open(options, err);
	if (!kernel->resolver ||
	    (!options->lines && !options->debuginfod && !options->module_files.count))
		return kernel->resolver;
	kernel->lines = &kernel->room_for_lines;
	*kernel->lines = (struct kernel_lines){
		kernel->resolver, {.modules = options->module_files}, &stderr_warnings};
	if (options->debuginfod && !(kernel->lines->search.servers = debuginfod_open(err)))
		return error_prefix(err, "--debuginfod");
	return kernel_lines_start(kernel->lines, options->library.vmlinux, err);
}

void named_kernel_close(struct named_kernel *kernel)
{
	if (kernel->lines) {
		kernel_lines_finish(kernel->lines);
		debuginfod_close(kernel->lines->search.servers);
	}
	kpr_close(kernel->resolver);
}

ssize_t flush_and_read(int fd, const char *name, char *buffer, size_t size, struct error *err)
{
	if (fflush(stdout)) {
		error_of_stdout(err);
		return -1;
	}

	ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, size));

	if (got < 0)
		error_errno(err, "cannot read %s", name);
	return got;
}

void print_untrusted(const char *name)
{
	char copy[KERNEL_LINE_MAX_BYTES];

	*stpncpy(copy, name, strnlen(name, sizeof(copy) - 1)) = '\0';
	text_make_printable(copy);
	fputs(copy, stdout);
}
