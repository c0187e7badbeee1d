#include "collect/stack_copies.h"

#include "util/basics.h"

#define RING_PER_CPU (4 * MIB)
#define LARGEST_RING (256 * MIB)
#define BATCHES_PER_RING 16

void snapshots_prepare(struct profile_bpf *bpf, uint64_t stack_bytes, size_t cpu_count)
{
	struct settings *settings = &bpf->rodata->settings;
	size_t ring = RING_PER_CPU;

	if (!stack_bytes)
		return;
	while (ring < MIN(cpu_count * RING_PER_CPU, LARGEST_RING))
		ring *= 2;
	/* One more, since the stack pointer can be anywhere in the first. */
	settings->snapshot_chunks = howmany(stack_bytes, SNAPSHOT_CHUNK) + 1;
	settings->snapshot_wake_bytes = ring / BATCHES_PER_RING;
	bpf_map__set_max_entries(bpf->maps.snapshots, ring);
}

static int on_snapshot(void *context, void *data, size_t size)
{
	const struct snapshots *snapshots = context;
	const struct stack_snapshot *snapshot = data;
	struct watchers *watchers = &snapshots->window->watchers;
	bool is_new = snapshot->time_ns >= watchers->updated_ns;

	(void)size;
	if (is_new && !watchers_update(watchers, snapshots->err))
		return -ECANCELED;
	window_add_snapshot(snapshots->window, snapshot);
	/* libbpf would go on for as long as the kernel keeps up with it. */
	return is_new ? -EAGAIN : 0;
}

bool snapshots_open(struct snapshots *snapshots, struct profile_bpf *bpf, struct window *window,
		    struct error *err)
{
	snapshots->window = window;
	snapshots->ring =
		ring_buffer__new(bpf_map__fd(bpf->maps.snapshots), on_snapshot, snapshots, NULL);
	return snapshots->ring || error_errno(err, "cannot map the BPF ring buffer of user stacks");
}

void snapshots_close(struct snapshots *snapshots)
{
	ring_buffer__free(snapshots->ring);
}

int snapshots_fd(const struct snapshots *snapshots)
{
	return ring_buffer__epoll_fd(snapshots->ring);
}

bool snapshots_read(struct snapshots *snapshots, struct error *err)
{
	snapshots->err = err;
	return ring_buffer__consume(snapshots->ring) != -ECANCELED;
}
