#include "resolve/kernel/symbol_sources.h"

#include "resolve/kernel/vmlinux.h"
#include "util/basics.h"

#include <unistd.h>

/* An unreadable file is still a source, so that its error is reported. */
static const char *optional_file(const char *root, const char *file, struct path *path)
{
	*path = sysroot_path(root, file);
	return access(path->text, F_OK) == 0 || errno != ENOENT ? path->text : NULL;
}

static void choose_vmlinux(struct symbol_sources *sources)
{
	struct survey_request *request = &sources->request;
	struct kernel_identity kernel = sysroot_identity(request->root);

	request->vmlinux_is_optional = true;
	if ((!request->is_live &&
	     optional_file(request->root, SYSROOT_VMLINUX, &sources->vmlinux)) ||
	    vmlinux_find(request->root, &kernel, &sources->vmlinux))
		request->vmlinux = sources->vmlinux.text;
}

static void choose_from_root(struct symbol_sources *sources)
{
	struct survey_request *request = &sources->request;
	const char *root = request->root;

	sources->kallsyms = sysroot_path(root, SYSROOT_KALLSYMS);
	if (!request->kallsyms)
		request->kallsyms = sources->kallsyms.text;
	if (!request->modules)
		request->modules = optional_file(root, SYSROOT_MODULES, &sources->modules);
	if (!request->kcore)
		request->kcore = optional_file(root, SYSROOT_KCORE, &sources->kcore);
	if (!request->is_live)
		request->bpf_functions =
			optional_file(root, SYSROOT_BPF_FUNCTIONS, &sources->bpf_functions);
	if (!request->vmlinux)
		choose_vmlinux(sources);
}

static bool is_running(const char *vmlinux)
{
	struct build_id running = build_id_of_notes_file(SYSROOT_NOTES);

	return running.hex[0] && equals(running.hex, vmlinux_build_id(vmlinux).hex);
}

static bool means_running_kernel(const struct kpr_options *options)
{
	if (options->sysroot || options->kallsyms || options->modules || options->kcore ||
	    options->anchor_name)
		return false;
	return !options->vmlinux || is_running(options->vmlinux);
}

bool symbol_sources_choose(const struct kpr_options *options, struct symbol_sources *sources,
			   struct error *err)
{
	struct survey_request *request = &sources->request;

	/* An empty sysroot would silently mean the running kernel. */
	if (options->sysroot && !options->sysroot[0])
		return error_set(err, "the sysroot's name is empty; give a folder");
	sources->warnings = (struct warnings){options->warn, options->warn_context};
	*request = (struct survey_request){
		.kallsyms = options->kallsyms,
		.modules = options->modules,
		.kcore = options->kcore,
		.vmlinux = options->vmlinux,
		.anchor = {options->anchor_name, options->anchor_address},
		.is_live = means_running_kernel(options),
		.warnings = &sources->warnings,
	};
	request->root = request->is_live ? "" : options->sysroot;
	if (request->root)
		choose_from_root(sources);
	return !request->anchor.name || request->vmlinux ||
	       error_set(err, "an anchor only slides a vmlinux; name one as well");
}

bool symbol_sources_survey(const struct symbol_sources *sources, struct survey *survey,
			   struct error *err)
{
	for (int attempt = 0; attempt < STEADY_ATTEMPTS; attempt++) {
		survey_clear(survey);
		if (!survey_read(&sources->request, survey, err))
			return false;
		if (!survey->modules_changed)
			break;
	}
	if (survey->modules_changed)
		warnings_add(&sources->warnings, "modules keep coming and going, so their "
						 "addresses stay unknown; try again");
	return true;
}
