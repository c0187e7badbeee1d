#include "track/kernel_unwinder.h"

#include "collect/bpf_loading.h"
#include "util/basics.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define ORC_ADDRESS_SIZE 4
#define ORC_ENTRY_SIZE 6
/* One run learns the rules and the next is served by them; the rest is to spare. */
#define PROOF_RUNS 4

#ifdef __x86_64__
#define IS_X86_64 true
#else
#define IS_X86_64 false
#endif

/* Newest first. None is trusted for its version: each has to reproduce the kernel's own stack. */
static const struct orc_encoding encodings[] = {
	{.registers = {.sp = 3, .bp = 4, .previous_sp = 8}, /* Linux 7.3 */
	 .kinds = {.call = 2, .entry = 11, .end = 1}},
	{.registers = {.sp = 5, .bp = 4, .previous_sp = 1}, /* from Linux 6.4 */
	 .kinds = {.call = 2, .entry = 11, .end = 1}},
	{.registers = {.sp = 5, .bp = 4, .previous_sp = 1}, /* up to Linux 6.2 */
	 .kinds = {.call = 0, .entry = 1, .end = 4}},
};

/* What tracers put on a stack in place of a return address. */
static const char *const return_trampoline_names[] = {
	"return_to_handler", "arch_rethook_trampoline", "__kretprobe_trampoline"};

_Static_assert(ARRAY_SIZE(return_trampoline_names) == RETURN_TRAMPOLINES, "one address for each");

/* Why the options leave the cache nothing to do; or NULL. */
static const char *why_unneeded(const struct collect_config *config)
{
	if (!config->kernel_stacks)
		return "no kernel stacks are taken";
	if (any_event_lacks(config, EVENT_SAMPLED))
		return NULL;
	return "it serves only tracepoints, kprobes and off-cpu";
}

static bool kernel_is_at_least(long major, long minor)
{
	struct utsname system;
	char *rest;

	if (uname(&system))
		return false;

	long running = strtol(system.release, &rest, 10);

	return running > major ||
	       (running == major && *rest == '.' && strtol(rest + 1, NULL, 10) >= minor);
}

static bool is_tried(const struct kernel_unwinder *unwinder)
{
	return IS_X86_64 && unwinder->mode != KERNEL_UNWINDER_KERNEL &&
	       !why_unneeded(unwinder->config);
}

bool kernel_unwinder_wants_direct_loads(const struct kernel_unwinder *unwinder)
{
	/* By version, since a trial would mean reading the kernel's BTF a second time. */
	return is_tried(unwinder) && kernel_has_btf() && kernel_is_at_least(6, 2);
}

static bool do_without(const struct kernel_unwinder *unwinder, const char *reason,
		       struct error *err)
{
	return unwinder->mode == KERNEL_UNWINDER_AUTO || unwinder->mode == KERNEL_UNWINDER_KERNEL ||
	       error_set(err, "the cached unwinder cannot be used: %s; leave out --kernel-unwinder",
			 reason);
}

static bool find_orc_tables(const struct kernel_code *code, struct unwinder_settings *settings)
{
	uint64_t addresses = kernel_code_marker(code, "__start_orc_unwind_ip");
	uint64_t addresses_end = kernel_code_marker(code, "__stop_orc_unwind_ip");
	uint64_t entries = kernel_code_marker(code, "__start_orc_unwind");
	uint64_t entries_end = kernel_code_marker(code, "__stop_orc_unwind");

	settings->orc_addresses = addresses;
	settings->orc_entries = entries;
	settings->orc_count = (addresses_end - addresses) / ORC_ADDRESS_SIZE;
	return addresses && addresses < addresses_end &&
	       entries + settings->orc_count * ORC_ENTRY_SIZE == entries_end;
}

static const char *why_unusable(const struct collect_config *config, const struct kernel_code *code,
				struct unwinder_settings *settings)
{
	if (!IS_X86_64)
		return "it is for x86-64 only";
	if (why_unneeded(config))
		return why_unneeded(config);
	if (!find_orc_tables(code, settings))
		return "this kernel has no ORC tables of a known form (CONFIG_UNWINDER_ORC)";
	return NULL;
}

bool kernel_unwinder_prepare(const struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			     const struct kernel_code *code, struct error *err)
{
	struct unwinder_settings *settings = &bpf->rodata->unwinder_settings;
	const char *obstacle = why_unusable(unwinder->config, code, settings);

	settings->enabled = !obstacle && unwinder->mode != KERNEL_UNWINDER_KERNEL;
	settings->verify = unwinder->mode == KERNEL_UNWINDER_VERIFY;
	bpf_map__set_autocreate(bpf->maps.rule_cache, settings->enabled);
	bpf_map__set_autocreate(bpf->maps.second_opinions, settings->enabled);
	bpf_program__set_autoload(bpf->progs.prove_unwinder, settings->enabled);
	for (size_t i = 0; settings->enabled && i < RETURN_TRAMPOLINES; i++)
		settings->return_trampolines[i] =
			kernel_code_marker(code, return_trampoline_names[i]);
	return !obstacle || do_without(unwinder, obstacle, err);
}

static bool passes_trial(struct profile_bpf *bpf, const struct orc_encoding *encoding)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .retval = PROOF_INCOMPLETE);

	bpf->bss->unwinder_state = (struct unwinder_state){UNWINDER_PROVING, *encoding};
	for (int i = 0; i < PROOF_RUNS && run.retval == PROOF_INCOMPLETE; i++)
		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.prove_unwinder), &run))
			return false;
	return run.retval == PROOF_AGREED;
}

bool kernel_unwinder_prove(const struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			   struct error *err)
{
	if (!bpf->rodata->unwinder_settings.enabled)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
		if (passes_trial(bpf, &encodings[i])) {
			bpf->bss->unwinder_state.phase = UNWINDER_SERVING;
			return true;
		}
	}
	bpf->bss->unwinder_state.phase = UNWINDER_DISAGREED;
	return do_without(unwinder, "it does not reproduce this kernel's own stacks", err);
}

bool kernel_unwinder_give_up(struct kernel_unwinder *unwinder, struct error *err)
{
	if (!is_tried(unwinder) ||
	    !do_without(unwinder, "the kernel refused its code (--verbose shows why)", err))
		return false;
	unwinder->mode = KERNEL_UNWINDER_KERNEL;
	return true;
}

void kernel_unwinder_review(struct kernel_unwinder *unwinder, const struct bpf_counters *counters)
{
	const char *outcome =
		", and is now off; earlier stacks may be wrong, so on this kernel use "
		"--kernel-unwinder kernel";

	if (!counters->unwound_mismatched || unwinder->has_warned)
		return;
	if (unwinder->mode == KERNEL_UNWINDER_VERIFY)
		outcome = "; the profile has the kernel's stacks, and --stats the count";
	warnings_add(unwinder->config->warnings,
		     "the cached unwinder disagreed with the kernel's%s", outcome);
	unwinder->has_warned = true;
}
