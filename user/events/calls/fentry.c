#include "events/calls/fentry.h"

#include "arch/arch.h"
#include "collect/bpf_loading.h"
#include "collect/questions.h"
#include "events/kprobe/probes.h"
#include "util/basics.h"

static struct bpf_program *program_of(const struct profile_bpf *bpf, const char *end, size_t number)
{
	char name[32];

	snprintf(name, sizeof(name), "on_%s_%zu", end, number);
	return bpf_object__find_program_by_name(bpf->obj, name);
}

/* On x86-64, a walk by frame pointers goes from the trampoline to the caller's caller. */
static bool would_lose_callers(void)
{
	return arch_native()->has_orc && !kernel_struct_mentions("unwind_state", "full_regs");
}

/* Why kprobes are better here; or NULL. */
static const char *obstacle(void)
{
	if (!feature_is_allowed("fentry"))
		return "KPROBE_PROF_WITHOUT rules it out";
	if (!kernel_has_btf())
		return "this kernel has no BTF";
	if (would_lose_callers())
		return "it would hide callers from this kernel's frame-pointer unwinder";
	/* A thread that is preempted in the program would hide the calls of all others there. */
	if (kernel_preempts_tracepoints() && kprobes_have_multi())
		return "this kernel preempts its programs";
	return NULL;
}

bool fentry_try(struct error *err)
{
	const char *why = obstacle();

	if (!why && !kernel_allows_fexit("vfs_fsync_range"))
		why = "this kernel refuses it";
	return !why || error_set(err, "%s; where there are kprobes, call: uses those", why);
}

static size_t first_free(const struct profile_bpf *bpf)
{
	size_t number = 0;

	while (number < FENTRY_FUNCTIONS && bpf->rodata->fentry_functions[number].cookie)
		number++;
	return number;
}

/* fentry finds a function by its name alone, whichever module it is in. */
static bool is_found_by_name(const struct kprobe_targets *everywhere, const char *name)
{
	size_t count = 0;

	VEC_FOR_EACH(target, &everywhere->functions)
		count += equals(target->name, name);
	return count == 1 && !strchr(name, '.');
}

/*
 * A trampoline keeps only the arguments that BTF describes, so a wrong prototype corrupts the call.
 * Older versions of pahole can give a static function that of an inlined namesake, as with
 * read_zero on arm64. Those that write this tag leave such functions out.
 */
static bool prototype_is_sure(const struct kprobe_target *target)
{
	return target->is_global || kernel_btf_mentions("bpf_kfunc");
}

static bool can_serve(const struct event *event, const struct kprobe_targets *targets,
		      const uint64_t *cookies, size_t room)
{
	size_t count = 0;

	for (size_t i = 0; i < targets->functions.count; i++)
		count += !!cookies[i];
	if (!count || count > room || obstacle())
		return false;

	/* The last colon starts a spec without a kind and a module. */
	const char *function = strrchr(event->name, ':');
	bool names_module = function != strchr(event->name, ':');
	AUTO(kprobe_targets_free)
	struct kprobe_targets *everywhere =
		names_module ? kprobe_targets_find(function, NULL, IGNORE_ERROR) : NULL;

	for (size_t i = 0; i < targets->functions.count; i++) {
		const char *name = targets->functions.items[i].name;

		if (cookies[i] && (!is_found_by_name(everywhere ? everywhere : targets, name) ||
				   !prototype_is_sure(&targets->functions.items[i]) ||
				   !kernel_allows_fexit(name)))
			return false;
	}
	return true;
}

bool fentry_prepare(struct profile_bpf *bpf, const struct event *event,
		    const struct kprobe_targets *targets, const uint64_t *cookies)
{
	size_t number = first_free(bpf);

	if (!can_serve(event, targets, cookies, FENTRY_FUNCTIONS - number))
		return false;
	for (size_t i = 0; i < targets->functions.count; i++) {
		const struct kprobe_target *target = &targets->functions.items[i];

		if (!cookies[i])
			continue;

		struct bpf_program *ends[] = {program_of(bpf, "fentry", number),
					      program_of(bpf, "fexit", number)};

		for (size_t end = 0; end < 2; end++) {
			bpf_program__set_attach_target(ends[end], 0, target->name);
			bpf_program__set_autoload(ends[end], true);
		}
		bpf->rodata->fentry_functions[number++] =
			(struct fentry_function){cookies[i], target->address};
	}
	return true;
}

bool fentry_attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;

	for (size_t number = 0; number < first_free(bpf); number++) {
		union call_site site = {bpf->rodata->fentry_functions[number].cookie};
		const struct bpf_program *entry = program_of(bpf, "fentry", number);

		if (site.event == event->index &&
		    (!attachments_keep(attachments,
				       bpf_program__attach(program_of(bpf, "fexit", number)),
				       event->name, err) ||
		     !attachments_keep(attachments, bpf_program__attach(entry), event->name, err) ||
		     !attachments_count_misses(attachments, entry, event, err)))
			return false;
	}
	return true;
}
