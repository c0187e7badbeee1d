#include "collect/allocations.h"

#include "util/basics.h"
#include "util/scope.h"

#include <unistd.h>

/* The store grows with --map-size. A set takes 176 bytes. */
#define DEFAULT_MAP_BYTES (4 * MIB)
#define MAP_BYTES_PER_SET 32
#define MOST_SETS ((size_t)1 << 22)

#define SETTLE_STEP_US 100000
#define FEWEST_SETTLE_STEPS 2
#define MOST_SETTLE_STEPS 20
/* It has settled once a step frees less than one allocation in this many. */
#define SETTLED_SHARE 100

void allocations_prepare(struct profile_bpf *bpf, const struct collect_config *config)
{
	size_t map_bytes = config->map_bytes ? config->map_bytes : DEFAULT_MAP_BYTES;
	size_t sets = MIN(MAX(map_bytes, (size_t)getpagesize()) / MAP_BYTES_PER_SET, MOST_SETS);

	bpf->rodata->address_set_count = sets;
	bpf_map__set_max_entries(bpf->maps.address_sets, sets);
	bpf_map__set_max_entries(bpf->maps.allocations, sets * ALLOCATIONS_PER_SET);
	if (config->timeline)
		bpf_map__set_max_entries(bpf->maps.allocation_times, sets * ALLOCATIONS_PER_SET);
}

/* BPF goes on meanwhile. False for a slot that is free, or changes while it is read. */
static bool read_slot(const __u64 *place, const struct allocation *details, struct allocation *copy)
{
	__u64 address = __atomic_load_n(place, __ATOMIC_ACQUIRE);

	if (address <= ALLOCATION_CLAIMED)
		return false;
	*copy = *details;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(place, __ATOMIC_RELAXED) == address;
}

bool allocations_read(const struct profile_bpf *bpf, allocation_fn *handle, void *context,
		      struct error *err)
{
	/* Only for now, since all that is mapped counts as resident. */
	AUTO_CLEAR(map_view_close) struct map_view sets = {0};
	AUTO_CLEAR(map_view_close) struct map_view slots = {0};
	AUTO_CLEAR(map_view_close) struct map_view times = {0};
	__u32 undrained_turn = bpf->bss->active_half;

	if (!map_view_open_whole(&sets, bpf->maps.address_sets, err) ||
	    !map_view_open_whole(&slots, bpf->maps.allocations, err) ||
	    (bpf->rodata->settings.timeline &&
	     !map_view_open_whole(&times, bpf->maps.allocation_times, err)))
		return false;

	const struct address_set *set = sets.bytes, *end = set + bpf->rodata->address_set_count;
	const struct allocation *details = slots.bytes;
	const uint64_t *time_ns = times.bytes;
	size_t slot = 0;

	for (struct allocation copy; set < end; set++)
		for (size_t i = 0; i < ALLOCATIONS_PER_SET; i++, slot++)
			if (read_slot(&set->addresses[i], &details[slot], &copy) &&
			    copy.turn != undrained_turn)
				handle(context, &copy, time_ns ? time_ns[slot] : 0);
	return true;
}

static void count_one(void *count, const struct allocation *allocation, uint64_t time_ns)
{
	(void)allocation, (void)time_ns;
	++*(size_t *)count;
}

void allocations_settle(const struct profile_bpf *bpf)
{
	size_t before = 0;

	for (int step = 1; step <= MOST_SETTLE_STEPS; step++) {
		size_t left = 0;

		usleep(SETTLE_STEP_US);
		if (!allocations_read(bpf, count_one, &left, IGNORE_ERROR) || !left ||
		    (step >= FEWEST_SETTLE_STEPS && left + before / SETTLED_SHARE >= before))
			return;
		before = left;
	}
}

uint64_t allocations_take_missed_frees(struct profile_bpf *bpf)
{
	return __atomic_exchange_n(&bpf->bss->missed_frees, 0, __ATOMIC_RELAXED);
}
