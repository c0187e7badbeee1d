#include "track/user/runtimes.h"

#include <fnmatch.h>

/* The perf map has the newest functions, whose records wait in the jitdump's buffer. */
#define NODE_ADVICE "start it with --perf-prof --perf-basic-prof"

struct runtime {
	const char *file; /* a glob for a file that it maps; the first row that matches counts */
	const char *name, *advice;
};

static const struct runtime runtimes[] = {
	{"libjvm.so", "Java",
	 "start it with -XX:+PreserveFramePointer, and run 'jcmd PID Compiler.perfmap' before "
	 "profiling"},
	{"libcoreclr.so", ".NET", "start it with DOTNET_PerfMapEnabled=1"},
	{"node", "Node.js", NODE_ADVICE},
	{"nodejs", "Node.js", NODE_ADVICE},
	{"libnode.so*", "Node.js", NODE_ADVICE},
	{"deno", "Deno", "start it with --v8-flags=--perf-basic-prof"},
	{"chrom[ei]*", "Chromium", "start it with --no-sandbox --js-flags=--perf-basic-prof"},
	{"beam.smp", "Erlang", "start it with +JPperf true"},
	{"*luajit*", "LuaJIT", "build it with -DLUAJIT_USE_PERFTOOLS"},
	{"php*", "PHP", "start it with -d opcache.jit_debug=16"},
	{"*ruby*", "Ruby", "start it with --yjit-perf"},
	{"libjulia*", "Julia", "start it with ENABLE_JITPROFILING=1"},
	{"wasmtime", "Wasmtime", "start it with --profile=jitdump"},
	{"llvmjit.so", "PostgreSQL", "start it with jit_profiling_support=on"},
	{"qemu-*", "QEMU", "start it with -perfmap"},
	{"*", "its runtime", "have it write /tmp/perf-PID.map or a jitdump"},
};

_Static_assert(ARRAY_SIZE(runtimes) == RUNTIME_KINDS, "one tally for each");

/* 0 for a process that writes a jitdump already: its names can come late. */
static uint8_t runtime_of(const struct address_space *space, uint64_t time_ns)
{
	AUTO_VEC mapping_list mappings = {0};
	size_t best = RUNTIME_KINDS - 1;

	address_space_list(space, time_ns, &mappings);
	VEC_FOR_EACH(mapping, &mappings) {
		if (mapping->backing && mapping->backing->dump)
			return 0;
		for (size_t i = 0; mapping->backing && i < best; i++)
			if (!fnmatch(runtimes[i].file, basename(mapping->backing->path), 0))
				best = i;
	}
	return (uint8_t)(best + 1);
}

static uint64_t dominant_hits(const struct anonymous_share *share)
{
	return share->anonymous_hits * 2 > share->hits ? share->anonymous_hits : 0;
}

void runtime_tally_add(struct runtime_tally *tally, pid_t pid, uint64_t hits,
		       const struct address_space *space, uint64_t time_ns)
{
	struct anonymous_share *share = &tally->processes[(size_t)pid % COUNTED_PROCESSES];

	if (share->pid != pid)
		*share = (struct anonymous_share){pid};
	if (space && !share->anonymous_hits)
		share->runtime = runtime_of(space, time_ns);
	share->hits += hits;
	share->anonymous_hits += space ? hits : 0;

	struct anonymous_share *worst = &tally->worst_of_runtime[share->runtime];

	if (worst->pid == pid || dominant_hits(share) > dominant_hits(worst))
		*worst = *share;
}

void runtime_tally_advise(const struct runtime_tally *tally, uint64_t fewest,
			  const struct warnings *notes)
{
	struct anonymous_share writer = tally->worst_of_runtime[0];

	writer.anonymous_hits = MIN(writer.anonymous_hits, tally->awaited_frames);
	if (dominant_hits(&writer) >= fewest)
		warnings_add(
			notes,
			"most stacks of process %d are in [anonymous] code whose records are not "
			"in its jitdump yet; to name it, have it write a perf map too, as Node.js "
			"does with --perf-basic-prof",
			writer.pid);
	for (size_t i = 0; i < RUNTIME_KINDS; i++) {
		const struct anonymous_share *worst = &tally->worst_of_runtime[i + 1];

		if (dominant_hits(worst) >= fewest)
			warnings_add(
				notes,
				"%.0f%% of the stacks of process %d are in [anonymous] code that "
				"%s generated; to name it, %s",
				100.0 * (double)worst->anonymous_hits / (double)worst->hits,
				worst->pid, runtimes[i].name, runtimes[i].advice);
	}
}
