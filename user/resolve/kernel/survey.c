#include "resolve/kernel/survey.h"

#include "resolve/kernel/bpf_programs.h"
#include "resolve/kernel/core_text.h"
#include "resolve/kernel/cross_check.h"
#include "resolve/kernel/generated_code.h"
#include "resolve/kernel/module_text.h"
#include "resolve/kernel/vmlinux.h"
#include "util/basics.h"
#include "util/scope.h"

#include <unistd.h>

struct surveyor {
	const struct survey_request *request;
	struct survey *survey;
	struct kallsyms kallsyms;
	struct kcore kcore;
};

static bool read_listing(void *context, struct error *err)
{
	const struct surveyor *surveyor = context;
	const struct survey_request *request = surveyor->request;

	surveyor->survey->began_ns = clock_ns(CLOCK_MONOTONIC);
	return !request->modules ||
	       modules_read(request->modules, request->warnings, &surveyor->survey->modules, err);
}

static bool read_symbols(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;
	struct kallsyms_request kallsyms = {
		.path = request->kallsyms,
		.is_live = request->is_live,
		.skip_core = request->known_core_lines > 0,
		.warnings = request->warnings,
		.before_modules = read_listing,
		.context = surveyor,
		.core_lines = request->known_core_lines,
	};

	return request->kallsyms ? kallsyms_read(&kallsyms, &surveyor->kallsyms, err)
				 : read_listing(surveyor, err);
}

/* kcore adds no name to those of kallsyms, so with kallsyms its failure is not fatal. */
static bool read_kcore(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;

	if (!request->kcore || kcore_read(request->kcore, &surveyor->kcore, err))
		return true;
	if (!request->kallsyms || err->errno_value == ENOENT)
		return false;
	/* The running kernel's takes CAP_SYS_RAWIO, and lockdown refuses it to everyone. */
	if (!request->is_live)
		warnings_add(request->warnings, "%s", err->message);
	return true;
}

/*
 * The kernel finds its place in kallsyms by counting lines, so a module that comes, goes or drops
 * its init symbols between two reads makes it skip lines of any other.
 */
static bool drop_modules_if_changed(struct surveyor *surveyor, size_t segments_before,
				    struct error *err)
{
	struct survey *survey = surveyor->survey;
	AUTO_VEC module_listing after = {0};
	bool read = modules_read(surveyor->request->modules, NULL, &after, err);

	survey->modules_changed = !modules_equal(&survey->modules, &after);
	while (survey->modules_changed && survey->segments.count > segments_before)
		code_segment_free(survey->segments.items[--survey->segments.count]);
	return read;
}

static bool add_modules(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;
	struct survey *survey = surveyor->survey;
	size_t segments_before = survey->segments.count;
	struct module_sources sources = {
		.kallsyms = &surveyor->kallsyms,
		.listing = &survey->modules,
		.root = request->root,
		.sizer = request->sizer,
		.parts_adjoin = kernel_is_older_than(&survey->kernel, 6, 4),
	};
	struct cross_check check = {request->kallsyms, request->modules, request->warnings};

	return (request->is_live ||
		cross_check_modules(&check, &surveyor->kallsyms, &survey->modules, err)) &&
	       module_text_add(&sources, &survey->segments, err) &&
	       (!request->is_live || !request->modules ||
		drop_modules_if_changed(surveyor, segments_before, err));
}

static bool add_generated_code(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;
	code_segments *segments = &surveyor->survey->segments;
	struct generated_sources sources = {
		.kallsyms = &surveyor->kallsyms,
		.page_size = request->is_live ? (uint64_t)getpagesize()
					      : MAX(surveyor->kcore.page_size, SMALLEST_PAGE),
		.sizer = request->sizer,
	};

	if (request->bpf_functions &&
	    !bpf_functions_read(request->bpf_functions, request->warnings, segments, err))
		return false;
	if (request->is_live &&
	    !bpf_programs_read(kallsyms_of(&surveyor->kallsyms, OWNER_BPF), segments, err))
		return false;
	return generated_code_add(&sources, segments, err);
}

static bool add_core_from(struct surveyor *surveyor, const struct core_symbols *core,
			  struct error *err)
{
	code_segments *segments = &surveyor->survey->segments;

	return core_text_add(core, &surveyor->kcore, surveyor->request->warnings, segments, err) &&
	       kcore_add_segments(&surveyor->kcore, markers_anchor(core->markers), segments, err);
}

static bool add_core_from_vmlinux(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;
	struct vmlinux_match match = {surveyor->survey->kernel.build_id,
				      &surveyor->kallsyms.markers, request->anchor};
	AUTO_CLEAR(vmlinux_clear) struct vmlinux vmlinux = {0};

	if (!vmlinux_read(request->vmlinux, &match, &vmlinux, err) ||
	    !add_core_from(surveyor,
			   &(struct core_symbols){request->vmlinux, true, &vmlinux.symbols,
						  &vmlinux.markers, vmlinux.build_id},
			   err))
		return false;
	surveyor->survey->has_vmlinux = true;
	surveyor->survey->vmlinux_slide = vmlinux.slide;
	return true;
}

static bool add_core(struct surveyor *surveyor, struct error *err)
{
	const struct survey_request *request = surveyor->request;
	struct core_symbols core = {request->kallsyms, false, &surveyor->kallsyms.core,
				    &surveyor->kallsyms.markers, surveyor->survey->kernel.build_id};

	if (request->vmlinux) {
		if (add_core_from_vmlinux(surveyor, err))
			return true;
		if (!request->vmlinux_is_optional)
			return false;
		warnings_add(request->warnings, "%s", err->message);
	}
	return add_core_from(surveyor, &core, err);
}

static bool read_sources(struct surveyor *surveyor, struct error *err)
{
	struct survey *survey = surveyor->survey;

	if (surveyor->request->root)
		survey->kernel = sysroot_identity(surveyor->request->root);
	if (!read_kcore(surveyor, err) || !read_symbols(surveyor, err) ||
	    !add_modules(surveyor, err) || !add_generated_code(surveyor, err))
		return false;
	survey->ended_ns = clock_ns(CLOCK_MONOTONIC);
	survey->core_lines = surveyor->kallsyms.core_lines;
	if (!add_core(surveyor, err))
		return false;
	code_segments_clip_estimates(&survey->segments);
	survey->markers = surveyor->kallsyms.markers;
	surveyor->kallsyms.markers = (struct markers){0};
	return true;
}

bool survey_read(const struct survey_request *request, struct survey *survey, struct error *err)
{
	struct surveyor surveyor = {.request = request, .survey = survey};
	bool read = read_sources(&surveyor, err);

	kallsyms_clear(&surveyor.kallsyms);
	kcore_clear(&surveyor.kcore);
	return read;
}

void survey_clear(struct survey *survey)
{
	code_segments_clear(&survey->segments);
	markers_clear(&survey->markers);
	VEC_FREE(&survey->modules);
	*survey = (struct survey){0};
}
