/* What is attached to the kernel for one run. Event kinds add to it, and it detaches them all. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

#include <linux/perf_event.h>

#define EVERY_CPU (-1)
#define SEVERAL_EVENTS UINT32_MAX

struct attachment {
	struct bpf_link *link; /* or NULL, for a link that is only `fd` */
	int fd, cpu;
	const void *owner; /* for an event kind that replaces some of its links; or NULL */
	uint64_t reported_misses; /* of a kprobe's own */
};

/* The kernel skips a hit while a program is already running, and counts that by program. */
struct miss_count {
	const struct bpf_program *program;
	uint32_t event; /* or SEVERAL_EVENTS */
	uint64_t reported;
};

struct attachments {
	struct profile_bpf *bpf;
	const struct collect_config *config;
	struct ring_buffer *copies; /* the collector's, for a step that would overfill it */
	VEC(struct attachment) links;
	VEC(struct miss_count) misses;
	uint64_t doubts, lasting_doubts; /* a bit for each enum account */
};

_Static_assert(ACCOUNT_KINDS <= 64, "a bit for each");

/* Events of this window may be lost without a count. `why` is an account that `is_doubt`. */
static inline void attachments_doubt(struct attachments *attachments, enum account why)
{
	attachments->doubts |= UINT64_C(1) << why;
}

/* The same for every window from now on. */
static inline void attachments_doubt_always(struct attachments *attachments, enum account why)
{
	attachments->lasting_doubts |= UINT64_C(1) << why;
}

/* Takes over the link, even on failure. */
bool attachments_add(struct attachments *attachments, struct attachment attachment,
		     struct error *err);
/* The same for the result of a libbpf call, whose failure it reports as that of `hook`. */
bool attachments_keep(struct attachments *attachments, struct bpf_link *link, const char *hook,
		      struct error *err);
/* Attaches a program to the hook that its section names, and counts its misses for the event. */
bool attachments_attach(struct attachments *attachments, const struct bpf_program *program,
			const struct event *event, struct error *err);
void attachments_remove_cpu(struct attachments *attachments, int cpu);
void attachments_remove_owned(struct attachments *attachments, const void *owner);
void attachments_clear(struct attachments *attachments);

bool attachments_count_misses(struct attachments *attachments, const struct bpf_program *program,
			      const struct event *event, struct error *err);
/* The misses since the last call. */
uint64_t attachments_take_misses(struct attachments *attachments, struct miss_count *count);

/* Both open a perf event and run the program on it. The link owns the event. NULL sets errno. */
struct bpf_link *link_perf_event(const struct bpf_program *program, struct perf_event_attr *attr,
				 int cpu, uint32_t cookie);
struct bpf_link *link_tracepoint(const struct bpf_program *program, uint32_t id, uint32_t cookie);
