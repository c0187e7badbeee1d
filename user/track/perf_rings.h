/* One perf ring buffer per CPU, for the kernel's records about code and processes. */
#pragma once

#include "util/error.h"
#include "util/scope.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct perf_rings;

/* A PERF_RECORD_SAMPLE. The IDs are those of our PID namespace, and `data` is not aligned. */
struct bpf_output_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t size;
	char data[];
};

/*
 * `wanted` has the bits that choose records (ksymbol; mmap2, comm, task); the rest is filled in.
 * With `config` set to PERF_COUNT_SW_BPF_OUTPUT, BPF can add records (struct bpf_output_record).
 * `wakeup_watermark` is the bytes that make perf_rings_fd() readable; 0 is the first record.
 * `pages` is each ring's size, a power of two. No CPU is watched until it is added.
 */
struct perf_rings *perf_rings_new(const struct perf_event_attr *wanted, size_t pages,
				  struct error *err);
void perf_rings_free(struct perf_rings *rings);
DEFINE_AUTO(struct perf_rings *, perf_rings_free)

/* Call it again when the CPU has been offline: the kernel does not restart its events. */
bool perf_rings_add_cpu(struct perf_rings *rings, int cpu, struct error *err);
/* The event behind a CPU's ring, for a BPF_MAP_TYPE_PERF_EVENT_ARRAY; or -1. */
int perf_rings_event_fd(const struct perf_rings *rings, int cpu);
/* An epoll descriptor, to which the caller may add its own. */
int perf_rings_fd(const struct perf_rings *rings);

/* `time` is CLOCK_MONOTONIC, as in BPF. */
typedef bool perf_record_fn(void *context, const struct perf_event_header *record, uint64_t time,
			    struct error *err);

/*
 * Hands over all waiting records, the CPUs merged by time. PERF_RECORD_LOST is among them, but the
 * kernel writes it only before that ring's next record; so a ring that was found full also yields a
 * bare PERF_RECORD_LOST header at once, at the earliest time at which it can have refused one.
 * A record that was being written during one call can be
 * slightly older than the last one that the call gave.
 */
bool perf_rings_read(struct perf_rings *rings, perf_record_fn *handle, void *context,
		     struct error *err);
