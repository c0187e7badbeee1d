/* The ring of samples whose user stacks are unwound here, by DWARF. */
#pragma once

#include "track/window.h"

struct snapshots {
	struct ring_buffer *ring;
	struct window *window;
	struct error *err;
};

/* Before the load. */
void snapshots_prepare(struct profile_bpf *bpf, uint64_t stack_bytes, size_t cpu_count);

bool snapshots_open(struct snapshots *snapshots, struct profile_bpf *bpf, struct window *window,
		    struct error *err);
void snapshots_close(struct snapshots *snapshots);

/* Readable once there is a batch worth waking for. */
int snapshots_fd(const struct snapshots *snapshots);
/* Adds to the window all that were taken before the watchers' last update. */
bool snapshots_read(struct snapshots *snapshots, struct error *err);
