/* The counts that a run keeps beside its stacks, and the reasons for which it loses events. */
#pragma once

/*
 * The macro that starts a row says who counts: BPF in struct hit_counters (PER_HIT), BPF in struct
 * cpu_state (PER_CPU), or userspace. The first column is the name of the counter there, in struct
 * profile_accounts and in pprof.proto. The rest are members of struct account_kind
 * (user/profile/accounts.h). --stats and the summary follow the order of the rows.
 */
/* clang-format off */
#define ACCOUNTS(PER_HIT, PER_CPU, USERSPACE) \
	PER_HIT(seen, .key = "seen") \
	USERSPACE(recorded, .key = "recorded") \
	USERSPACE(truncated, .key = "truncated", .note = ", {n} with a truncated stack", \
		.warning = "{n} stack{s} lost outermost frames, shown as [truncated]; for " \
			"deeper user stacks use --user-unwinder dwarf with a larger " \
			"--user-stack-size") \
	/* A few are usual in a virtual machine. */ \
	PER_CPU(late_ticks, .key = "late_ticks", .note = "; {n} clock tick{s} never fired", \
		.warning = "{n} clock ticks never fired: the hypervisor held the CPU, or " \
			"interrupts were off; a lower --frequency misses fewer", \
		.warn_from = 2, .warn_above_percent = 5) \
	/* These come from the whole machine, so a few say little about the target. */ \
	PER_CPU(unowned_drops, .key = "unowned_drops", \
		.note = "; {n} sample{s} of unknown threads dropped", \
		.warning = "the kernel dropped {n} samples that may have been the target's; stop " \
			"other tracers, or profile the whole machine without --during to count " \
			"them as lost", \
		.warn_from = 10, .warn_above_percent = 1) \
	USERSPACE(frames, .group = "frames", .key = "total") \
	USERSPACE(unknown_frames, .group = "frames", .key = "unknown", \
		.note = "; {n} of {whole} frames unnamed", .whole = ACCOUNT_frames) \
	PER_HIT(unwound_cached, .group = "unwinder", .key = "cached") \
	PER_HIT(unwound_kernel, .group = "unwinder", .key = "kernel") \
	PER_HIT(unwound_mismatched, .group = "unwinder", .key = "mismatched") \
	USERSPACE(dwarf_fallbacks, .key = "dwarf_fallbacks", \
		.note = "; {n} user stack{s} by frame pointers", \
		.warning = "kept frame-pointer stacks for {n} event{s}, since copies for DWARF " \
			"fell behind or could not be made; keep fewer (--min-block, --slower, " \
			"--where, --frequency, a target), or lower --user-stack-size", \
		.warn_from = 1, .warn_above_percent = 1) \
	/* Both are recorded, under a last frame that says so. */ \
	PER_HIT(calls_still_open, .group = "calls", .key = "still_running", .is_rare = true, \
		.note = "; {n} call{s} still running") \
	PER_HIT(calls_cut_off, .group = "calls", .key = "never_returned", .is_rare = true, \
		.note = "; {n} call{s} never returned") \
	/* Of kmem-live: those that a reused address proved. */ \
	USERSPACE(missed_frees, .key = "missed_frees", .is_rare = true, \
		.note = "; {n} missed free{s} found by reuse of the address") \
	USERSPACE(rough_times, .key = "rough_times", .is_rare = true, \
		.note = "; {n} event{s} placed in time only roughly", \
		.warning = "the timeline found no room for the times of {n} events, which are " \
			"counted but may be up to a second out; raise --map-size", \
		.warn_from = 1) \
	/* The weight, not the number, of what --event, --focus and --ignore left out. */ \
	USERSPACE(filtered_weight) \
	/* Not 0 if some of that may be in another event's unit, so that it gives no share. */ \
	USERSPACE(filtered_unlike) \
	/* Idle time and other threads would have had some of them, so they are not events. */ \
	USERSPACE(hotplug_ticks, .key = "hotplug_ticks", .is_doubt = true, \
		.note = "; {n} clock tick{s} missed on CPUs that came online") \
	/* Each of these counts the windows in which events may have been lost uncounted. */ \
	USERSPACE(hidden_nesting, .group = "cannot_know", .key = "nested", .is_doubt = true, \
		.note = "; cannot know of nested hits, which this kernel may not count") \
	USERSPACE(hidden_drops, .group = "cannot_know", .key = "dropped", .is_doubt = true, \
		.note = "; cannot know of dropped samples of a counter without --period") \
	USERSPACE(hidden_cpus, .group = "cannot_know", .key = "cpus", .is_doubt = true, \
		.note = "; cannot know of events on a CPU that was not yet sampled") \
	USERSPACE(hidden_probes, .group = "cannot_know", .key = "probes", .is_doubt = true, \
		.note = "; cannot know of hits while a kprobe was dead") \
	USERSPACE(hidden_frees, .group = "cannot_know", .key = "frees", .is_doubt = true, \
		.note = "; cannot know of bulk frees, so some of this may have been freed") \
	USERSPACE(hidden_threads, .group = "cannot_know", .key = "threads", .is_doubt = true, \
		.note = "; cannot know if all of the command's threads were followed", \
		.warning = "the kernel skipped our program at a fork or at the command's exec, " \
			"so threads may be missing; --cgroup does not depend on those") \
	/* The windows that were recorded with --during, and its calls. */ \
	USERSPACE(during_windows) \
	PER_CPU(during_calls, .group = "during", .key = "calls", .needs = ACCOUNT_during_windows) \
	PER_CPU(during_ns, .group = "during", .key = "ns", .needs = ACCOUNT_during_windows) \
	PER_CPU(during_kept, .group = "during", .key = "kept", .needs = ACCOUNT_during_windows) \
	PER_CPU(during_kept_ns, .group = "during", .key = "kept_ns", \
		.needs = ACCOUNT_during_windows) \
	PER_CPU(during_open, .group = "during", .key = "open", .needs = ACCOUNT_during_windows) \
	PER_CPU(during_unfollowed, .group = "during", .key = "missed", .is_doubt = true, \
		.note = "; cannot know of the events in {n} call{s} that --during missed", \
		.warning = "--during missed the entry or return of {n} call{s}: a " \
			"longjmp, an exit or an exec leaves a function unseen; otherwise the " \
			"kernel skipped our program or too many were open at once, so name a " \
			"target, or fewer calls", .warn_from = 1) \
	/* The windows that --from or --to cut, and those of them that have counts without a time. */ \
	USERSPACE(cut_windows, .key = "cut_windows", .is_rare = true) \
	USERSPACE(timeless_counts, \
		.note = "; counts that have no time are for the whole of {n} cut window{s}")

/* An ID, the name in --stats and in a [lost: NAME] frame, and what the user can do about it. */
#define LOSSES(ROW) \
	ROW(TABLE_FULL, "maps full", \
		"the stack maps filled before we could read them; raise --map-size") \
	ROW(NESTING, "nested", "they fired while a BPF program was under way on the same CPU; " \
		"fewer events at once and no other tracer leave only those where an event " \
		"interrupts itself") \
	ROW(DROPPED, "dropped by kernel", "the kernel skips samples inside BPF programs and when " \
		"it throttles; lower --frequency, or stop other tracers") \
	ROW(NO_MEMORY, "no memory", \
		"the kernel had no memory for a sleeping thread's stack; name a target") \
	ROW(TOO_MANY_WAITS, "too many waits", "more threads waited for locks at once than " \
		"there was room for; name a target, or start once its threads exist") \
	ROW(HOLD_FULL, "call too large", "there was no room to hold more stacks until their call " \
		"returned; choose calls by a shorter --slower alone, lower --frequency, or raise " \
		"--map-size if many threads are in such calls at once") \
	ROW(TOO_MANY_CALLS, "too many calls", "more calls were open at once than there was " \
		"room for; name a target or fewer calls, or start once its threads exist") \
	ROW(TOO_DEEP, "too deep", "a thread had 64 calls of one event open already; those " \
		"64 have their full times") \
	ROW(MISSED_RETURN, "missed return", "a longjmp, an exception, an exit or an exec left " \
		"these calls, or the kernel ran out of return probes, so their times are not known") \
	ROW(TOO_MANY_ALLOCATIONS, "too many allocations", "more were outstanding than there " \
		"was room to follow; name a target, or raise --map-size") \
	ROW(STALLED, "stalled", \
		"they were stored behind the event of a BPF program that did not finish") \
	ROW(FAILURE, "profiler failed", \
		"they could not be read from the kernel; the error says why") \
	ROW(UNREADABLE, "stack unreadable", \
		"the kernel gave no stack for them; trace fewer events at once") \
	ROW(UNACCOUNTED, "unaccounted", \
		"BPF counted them, but they never arrived; please report this as a bug")
/* clang-format on */

#define ACCOUNT_ID(name, ...) ACCOUNT_##name,
#define ACCOUNT_FIELD(name, ...) __u64 name;
#define ACCOUNT_SKIP(...)
#define LOSS_ID(id, ...) LOSS_##id,

enum account {
	ACCOUNTS(ACCOUNT_ID, ACCOUNT_ID, ACCOUNT_ID) ACCOUNT_KINDS
};

enum loss_reason {
	LOSSES(LOSS_ID) LOSS_REASONS
};
