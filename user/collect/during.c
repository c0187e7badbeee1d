#include "collect/during.h"

#include "util/basics.h"

#include <sys/sysinfo.h>

#define FEWEST_INSIDERS 4096
#define INSIDERS_PER_THREAD 4
#define MOST_INSIDERS 65536

/* By default the pool has a page more for each thread of the machine. */
#define DEFAULT_POOL (16 * MIB)
#define POOL_PER_MAP 4
#define SMALLEST_POOL (256 * KIB)
#define LARGEST_POOL (256 * MIB)

static enum during_choice choice_of(const struct collect_config *config)
{
	if (config->where)
		return DURING_BY_FIELDS;
	return config->slower_ns ? DURING_BY_TIME : DURING_EVERY_CALL;
}

static void size_pool(struct profile_bpf *bpf, uint64_t map_bytes, size_t threads)
{
	size_t wanted =
		map_bytes ? POOL_PER_MAP * map_bytes : DEFAULT_POOL + threads * HOLD_PAGE_SIZE;
	uint32_t pages = MIN(MAX(wanted, SMALLEST_POOL), LARGEST_POOL) / HOLD_PAGE_SIZE;

	bpf->rodata->hold_page_count = pages;
	bpf_map__set_value_size(bpf->maps.hold_pool, (pages + 1) * HOLD_PAGE_SIZE);
	bpf_map__set_max_entries(bpf->maps.hold_pages_in_use, pages);
}

void during_prepare(struct profile_bpf *bpf, const struct collect_config *config)
{
	struct sysinfo load = {0};

	if (!config->during)
		return;
	sysinfo(&load);

	uint32_t sets = MIN(FEWEST_INSIDERS + INSIDERS_PER_THREAD * load.procs, MOST_INSIDERS) /
			INSIDERS_PER_SET;

	bpf->rodata->during_choice = choice_of(config);
	bpf->rodata->during_slower_ns = config->slower_ns;
	bpf->rodata->insider_set_count = sets;
	bpf_map__set_max_entries(bpf->maps.insider_sets, sets);
	bpf_map__set_max_entries(bpf->maps.insiders, sets * INSIDERS_PER_SET);
	bpf_map__set_max_entries(bpf->maps.last_kept, sets * INSIDERS_PER_SET);
	if (choice_of(config) != DURING_EVERY_CALL)
		size_pool(bpf, config->map_bytes, load.procs);
}

static bool list_record(const struct stack_record *record, held_stacks *held)
{
	for (enum stack_part part = 0; part < THREAD_PARTS; part++) {
		const struct part_key *key = &record->key.parts[part];
		struct held_stack stack = {record->taken[part].first_ns, key->pid,
					   PART_IS_USER(part), key->tag};

		if (key->depth && !VEC_PUSH(held, stack))
			return false;
	}
	return true;
}

/*
 * The call may return meanwhile, and its pages go to another. Its records are then in a table, and
 * what is read here is only so much more to remember.
 */
static bool list_hold(const struct map_view *pool, size_t first_page, held_stacks *held)
{
	const char *bytes = pool->bytes;
	const size_t last_offset = pool->size - HOLD_PAGE_SIZE;
	const struct hold *hold = (const void *)(bytes + first_page * HOLD_PAGE_SIZE);
	size_t offset = __atomic_load_n(&hold->newest, __ATOMIC_ACQUIRE);

	for (size_t i = 0; i < MOST_HELD_RECORDS && offset && offset <= last_offset; i++) {
		const struct held_record *entry = (const void *)(bytes + (offset & ~(size_t)7));
		const struct stack_record *record = &entry->record;
		const void *other = (const char *)record + stack_record_size(record);

		if (!list_record(record, held) ||
		    (record->key.flags & SAMPLE_HAS_OTHER && !list_record(other, held)))
			return false;
		offset = entry->older;
	}
	return true;
}

static bool list_holds(const struct map_view *insiders, const struct map_view *pool,
		       held_stacks *held)
{
	const struct insider *insider = insiders->bytes;

	for (size_t i = 0; i < insiders->size / sizeof(*insider); i++) {
		size_t page = INSIDER_PAGE(__atomic_load_n(&insider[i].state, __ATOMIC_ACQUIRE));

		if (page && !list_hold(pool, page, held))
			return false;
	}
	return true;
}

bool during_list_held_stacks(const struct profile_bpf *bpf, held_stacks *held, struct error *err)
{
	struct map_view insiders = {0}, pool = {0};

	if (!during_holds_stacks(bpf))
		return true;

	/* Only for now, since all that is mapped counts as resident. */
	bool listed = map_view_open_whole(&insiders, bpf->maps.insiders, err) &&
		      map_view_open_whole(&pool, bpf->maps.hold_pool, err) &&
		      (list_holds(&insiders, &pool, held) || error_no_memory(err));

	map_view_close(&insiders);
	map_view_close(&pool);
	return listed;
}
