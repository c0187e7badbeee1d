#include "track/kernel_unwinder.h"

#include "arch/arch.h"
#include "collect/bpf_loading.h"
#include "resolve/kernel/symbol_names.h"
#include "resolve/kernel/sysroot.h"
#include "util/basics.h"
#include "util/files.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <unistd.h>

#define ORC_ADDRESS_SIZE 4
#define ORC_ENTRY_SIZE 6
#define FEWEST_STACKS_TO_JUDGE 20
/* The first stacks of any run are new to the cache. */
#define STACKS_TO_WARM_UP 5000

/* Newest first. None is trusted for its version: each has to reproduce the kernel's own stack. */
static const struct orc_encoding encodings[] = {
	{{.sp = 3, .bp = 4, .previous_sp = 8, .at_sp = 9, .at_bp = 10}, /* Linux 7 */
	 {.call = 2, .entry = 11, .end = 1}},
	{{.sp = 5, .bp = 4, .previous_sp = 1, .at_sp = 9, .at_bp = 8}, /* from Linux 6.4 */
	 {.call = 2, .entry = 11, .end = 1}},
	{{.sp = 5, .bp = 4, .previous_sp = 1, .at_sp = 9, .at_bp = 8}, /* up to Linux 6.2 */
	 {.call = 0, .entry = 1, .end = 4}},
};

static const struct {
	const char *start, *call;
} ftrace_template_names[FTRACE_TEMPLATES] = {
	{"ftrace_caller", "ftrace_call"},
	{"ftrace_regs_caller", "ftrace_regs_call"},
};

static const char *const why_left_to_kernel[WALK_OUTCOMES] = {
	[WALK_NEEDS_RULE] = "had code that it had not met before",
	[WALK_MET_RETURN_TRAMPOLINE] =
		"had a return address that a kretprobe or the function graph tracer had replaced",
	[WALK_MET_UNKNOWN_MODULES] =
		"left core text, and following modules takes BTF and CONFIG_KALLSYMS_ALL",
	[WALK_MET_UNUSUAL_CODE] =
		"had code with no exact rule, such as a module's init or a seccomp filter",
	[WALK_TOO_DEEP] = "were over 112 frames deep, or near kernel.perf_event_max_stack",
	[WALK_CACHE_FULL] = "had a return address that found no room in the cache",
};

/* Why there is nothing for the cache to do here, which calls for no warning; or NULL. */
static const char *why_unneeded(const struct collect_config *config)
{
	if (!arch_native()->has_orc)
		return "it is for x86-64 only";
	if (!config->kernel_stacks)
		return "no kernel stacks are taken";
	if (any_event_lacks(config, EVENT_SAMPLED))
		return NULL;
	return "it serves only tracepoints, kprobes and off-cpu";
}

static bool is_wanted(const struct collect_config *config)
{
	return config->kernel_unwinder != KERNEL_UNWINDER_KERNEL && !why_unneeded(config);
}

static bool is_tried(const struct kernel_unwinder *unwinder)
{
	return is_wanted(unwinder->config) && !unwinder->obstacle;
}

struct kernel_unwinder kernel_unwinder_for(const struct collect_config *config)
{
	struct kernel_unwinder unwinder = {config, .obstacle = why_unneeded(config)};

	/* The interpreter keeps no frame pointers to start a walk from. */
	if (is_tried(&unwinder) && !file_read_number("/proc/sys/net/core/bpf_jit_enable", 1))
		unwinder.obstacle = "the BPF JIT is off (net.core.bpf_jit_enable)";
	unwinder.direct_loads = is_tried(&unwinder) && feature_is_allowed("direct-loads") &&
				kernel_btf_mentions("bpf_rdonly_cast");
	return unwinder;
}

static bool can_do_without(const struct kernel_unwinder *unwinder, struct error *err)
{
	enum kernel_unwinder_mode mode = unwinder->config->kernel_unwinder;

	return !unwinder->obstacle || mode == KERNEL_UNWINDER_AUTO ||
	       mode == KERNEL_UNWINDER_KERNEL ||
	       error_set(err, "the cached unwinder cannot be used: %s; leave out --kernel-unwinder",
			 unwinder->obstacle);
}

bool kernel_unwinder_fall_back(struct kernel_unwinder *unwinder, struct error *err)
{
	if (!is_tried(unwinder))
		return false;
	if (unwinder->direct_loads)
		unwinder->direct_loads = false;
	else
		unwinder->obstacle = "the kernel refused its code (--verbose shows why)";
	return can_do_without(unwinder, err);
}

static bool find_core_table(const struct kernel_code *code, struct orc_table *table)
{
	uint64_t addresses_end = kernel_code_marker(code, "__stop_orc_unwind_ip");
	uint64_t entries_end = kernel_code_marker(code, "__stop_orc_unwind");

	table->addresses = kernel_code_marker(code, "__start_orc_unwind_ip");
	table->entries = kernel_code_marker(code, "__start_orc_unwind");
	table->count = (addresses_end - table->addresses) / ORC_ADDRESS_SIZE;
	return table->addresses && table->addresses < addresses_end &&
	       table->entries + table->count * ORC_ENTRY_SIZE == entries_end;
}

static void find_other_code(const struct kernel_code *code, struct unwinder_settings *settings)
{
	for (size_t i = 0; i < RETURN_TRAMPOLINES; i++)
		settings->return_trampolines[i] =
			kernel_code_marker(code, return_trampoline_names[i]);
	for (size_t i = 0; i < FTRACE_TEMPLATES; i++) {
		uint64_t call = kernel_code_marker(code, ftrace_template_names[i].call);

		settings->ftrace_templates[i] = (struct ftrace_template){
			call ? kernel_code_marker(code, ftrace_template_names[i].start) : 0, call};
	}
	settings->has_modules = access(SYSROOT_MODULES, F_OK) == 0;
	if (settings->has_modules && kernel_has_btf())
		settings->module_list = kernel_code_marker(code, MODULE_LIST_SYMBOL);
}

bool kernel_unwinder_prepare(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			     const struct kernel_code *code, struct error *err)
{
	struct unwinder_settings *settings = &bpf->rodata->unwinder_settings;

	if (is_tried(unwinder) && !find_core_table(code, &settings->core_table))
		unwinder->obstacle =
			"this kernel has no ORC tables of a known form (CONFIG_UNWINDER_ORC)";
	settings->enabled = is_tried(unwinder);
	settings->verify = unwinder->config->kernel_unwinder == KERNEL_UNWINDER_VERIFY;
	if (settings->enabled)
		find_other_code(code, settings);
	bpf_map__set_autocreate(bpf->maps.rule_cache, settings->enabled);
	bpf_map__set_autocreate(bpf->maps.instruction_cache, settings->enabled);
	/* off-cpu borrows it as scratch space. */
	bpf_map__set_autocreate(bpf->maps.second_opinions,
				settings->enabled || any_event_has(unwinder->config, EVENT_SLEEPS));
	bpf_map__set_autocreate(bpf->maps.stack_copies,
				settings->enabled && !unwinder->direct_loads);
	bpf_program__set_autoload(bpf->progs.prove_unwinder, settings->enabled);
	bpf_program__set_autoload(bpf->progs.on_module_load, settings->module_list);
	bpf_program__set_autoload(bpf->progs.on_module_free, settings->module_list);
	return can_do_without(unwinder, err);
}

/* The skeleton owns the links. */
static bool hear_of_modules(struct profile_bpf *bpf)
{
	return !bpf->rodata->unwinder_settings.module_list ||
	       ((bpf->links.on_module_load = bpf_program__attach(bpf->progs.on_module_load)) &&
		(bpf->links.on_module_free = bpf_program__attach(bpf->progs.on_module_free)));
}

/* Leaves the right encoding in place, and gives NULL; or gives the obstacle. */
static const char *find_encoding(struct profile_bpf *bpf)
{
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
		LIBBPF_OPTS(bpf_test_run_opts, run);

		bpf->bss->unwinder_state = (struct unwinder_state){UNWINDER_PROVING, encodings[i]};
		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.prove_unwinder), &run))
			return "the kernel refused to run its proof";
		if (run.retval == WALK_COMPLETE)
			return NULL;
		if (run.retval == WALK_TOO_DEEP)
			return "kernel.perf_event_max_stack is too low to prove it";
	}
	return "it does not reproduce this kernel's own stacks";
}

static void warn_that_cache_is_off(const struct kernel_unwinder *unwinder)
{
	warnings_add(unwinder->config->warnings,
		     "the cached unwinder is off, so each event costs more: %s",
		     unwinder->obstacle);
}

bool kernel_unwinder_prove(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			   struct error *err)
{
	if (is_tried(unwinder)) {
		unwinder->obstacle = hear_of_modules(bpf)
					     ? find_encoding(bpf)
					     : "the kernel refused to tell it when modules change";
		bpf->bss->unwinder_state.phase =
			unwinder->obstacle ? UNWINDER_OFF : UNWINDER_SERVING;
	}
	if (!can_do_without(unwinder, err))
		return false;
	if (unwinder->obstacle && is_wanted(unwinder->config))
		warn_that_cache_is_off(unwinder);
	return true;
}

/* A kernel that preempts skips the erasing of a module's rules while another's is under way. */
static void stop_if_stale(struct kernel_unwinder *unwinder, struct profile_bpf *bpf)
{
	if (!is_tried(unwinder) || !bpf->rodata->unwinder_settings.module_list ||
	    !(program_misses(bpf->progs.on_module_load) +
	      program_misses(bpf->progs.on_module_free)))
		return;
	bpf->bss->unwinder_state.phase = UNWINDER_OFF;
	unwinder->obstacle = "two modules changed at once, and it was told of only one";
	warn_that_cache_is_off(unwinder);
}

void kernel_unwinder_note(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			  const struct bpf_counters *counters)
{
	const char *outcome =
		", and is now off; earlier stacks may be wrong, so on this kernel use "
		"--kernel-unwinder kernel";

	stop_if_stale(unwinder, bpf);
	unwinder->cached_stacks += counters->unwound_cached;
	if (!counters->unwound_mismatched || unwinder->has_disagreed)
		return;
	if (unwinder->config->kernel_unwinder == KERNEL_UNWINDER_VERIFY)
		outcome = "; the profile has the kernel's stacks, and --stats the count";
	warnings_add(unwinder->config->warnings,
		     "the cached unwinder disagreed with the kernel's%s", outcome);
	unwinder->has_disagreed = true;
}

void kernel_unwinder_review(struct kernel_unwinder *unwinder, const struct profile_bpf *bpf)
{
	const __u64 *left = bpf->bss->unwinder_state.left_to_kernel;
	enum walk_outcome commonest = WALK_NEEDS_RULE;
	uint64_t total = unwinder->cached_stacks;

	for (enum walk_outcome reason = WALK_NEEDS_RULE; reason < WALK_OUTCOMES; reason++) {
		total += left[reason];
		if (left[reason] > left[commonest])
			commonest = reason;
	}
	if (unwinder->has_said_why_slow || unwinder->cached_stacks * 2 >= total ||
	    left[commonest] <
		    (commonest == WALK_NEEDS_RULE ? STACKS_TO_WARM_UP : FEWEST_STACKS_TO_JUDGE))
		return;
	warnings_add(unwinder->config->warnings,
		     "the cached unwinder served only %" PRIu64
		     "%% of the probes' stacks, and the rest cost more: most %s",
		     100 * unwinder->cached_stacks / total, why_left_to_kernel[commonest]);
	unwinder->has_said_why_slow = true;
}
