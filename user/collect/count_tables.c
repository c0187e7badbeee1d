#include "collect/count_tables.h"

#include "util/basics.h"

#include <sched.h>

#define SHARED_BUDGET (24 * MIB)
#define SMALLEST_DEFAULT (256 * KIB)
#define DEFAULT_FOR_SAMPLERS MIB
#define DEFAULT_FOR_PROBES (4 * MIB)
/* The index has more slots than the table has room for records. */
#define TABLE_BYTES_PER_SLOT 64

#define TAKE_COUNT(place) __atomic_exchange_n(place, 0, __ATOMIC_ACQ_REL)

size_t tables_default_size(size_t table_count, bool rate_is_bounded)
{
	size_t share = SHARED_BUDGET / (2 * table_count) / SMALLEST_DEFAULT * SMALLEST_DEFAULT;

	return MAX(MIN(share, rate_is_bounded ? DEFAULT_FOR_SAMPLERS : DEFAULT_FOR_PROBES),
		   SMALLEST_DEFAULT);
}

void tables_prepare(struct profile_bpf *bpf, const struct collect_config *config,
		    const id_list *online)
{
	struct settings *settings = &bpf->rodata->settings;
	size_t count = (size_t)online->items[online->count - 1] + 1;
	bool only_clock = config->events.count == 1 && any_event_has(config, EVENT_CLOCK);
	size_t size = config->map_bytes ? roundup(config->map_bytes, (size_t)getpagesize())
					: tables_default_size(count, only_clock);

	settings->table_count = count;
	settings->table_size = size;
	settings->index_slots = 1;
	while ((size_t)settings->index_slots * 2 <= size / TABLE_BYTES_PER_SLOT)
		settings->index_slots *= 2;
	bpf_map__set_value_size(bpf->maps.tables, size);
	bpf_map__set_max_entries(bpf->maps.tables, 2 * count);
	bpf_map__set_max_entries(bpf->maps.cpu_states, MAX(libbpf_num_possible_cpus(), (int)count));
	bpf_map__set_max_entries(bpf->maps.losses, config->events.count);
}

bool tables_open(struct tables *tables, struct profile_bpf *bpf, struct error *err)
{
	tables->bpf = bpf;
	tables->cpu_count = bpf_map__max_entries(bpf->maps.cpu_states);
	return map_view_open_whole(&tables->cpu_states, bpf->maps.cpu_states, err) &&
	       map_view_open_whole(&tables->losses, bpf->maps.losses, err);
}

void tables_close(struct tables *tables)
{
	map_view_close(&tables->cpu_states);
	map_view_close(&tables->losses);
}

static struct cpu_state *state_of(const struct tables *tables, size_t cpu)
{
	return (struct cpu_state *)tables->cpu_states.bytes + cpu;
}

static void wait_for_release(const struct context_state *context)
{
	__u64 held = __atomic_load_n(&context->sequence, __ATOMIC_SEQ_CST);

	while (held % 2 && __atomic_load_n(&context->sequence, __ATOMIC_SEQ_CST) == held)
		sched_yield();
}

void tables_switch(struct tables *tables)
{
	tables->idle_half = __atomic_fetch_xor(&tables->bpf->bss->active_half, 1, __ATOMIC_SEQ_CST);
	for (size_t cpu = 0; cpu < tables->cpu_count; cpu++)
		for (size_t i = 0; i < CONTEXTS_PER_CPU; i++)
			wait_for_release(&state_of(tables, cpu)->contexts[i]);
}

static void read_table(const struct settings *settings, char *table, size_t claimed,
		       raw_sample_fn *handle, void *context)
{
	size_t index_size = settings->index_slots * sizeof(__u32);
	/* BPF goes on claiming space when the table is full, but starts no record past this. */
	size_t last_start = settings->table_size - LARGEST_RECORD_SIZE;

	for (size_t at = index_size; at < index_size + claimed && at <= last_start;) {
		const struct stack_record *record = (const void *)(table + at);
		struct raw_sample sample = raw_sample_of_record(record);

		handle(context, &sample);
		at += stack_record_size(record);
	}
	memset(table, 0, index_size);
}

bool tables_take_records(struct tables *tables, raw_sample_fn *handle, void *context,
			 struct error *err)
{
	const struct settings *settings = &tables->bpf->rodata->settings;

	for (size_t i = 0; i < settings->table_count; i++) {
		size_t claimed = TAKE_COUNT(&state_of(tables, i)->record_bytes[tables->idle_half]);
		size_t number = (size_t)tables->idle_half * settings->table_count + i;
		struct map_view table;

		if (!claimed)
			continue;
		/* One at a time, since all that is mapped counts as resident. */
		if (!map_view_open(&table, tables->bpf->maps.tables, number * settings->table_size,
				   settings->table_size, err))
			return false;
		read_table(settings, table.bytes, claimed, handle, context);
		map_view_close(&table);
	}
	return true;
}

#define ADD_PER_HIT(name, ...) total.name += counters->name;
#define ADD_PER_CPU(name, ...) total.name += TAKE_COUNT(&state_of(tables, cpu)->name);

struct bpf_counters tables_take_counters(struct tables *tables)
{
	struct bpf_counters total = {0};

	for (size_t cpu = 0; cpu < tables->cpu_count; cpu++) {
		for (size_t i = 0; i < CONTEXTS_PER_CPU; i++) {
			struct hit_counters *counters =
				&state_of(tables, cpu)->contexts[i].counters[tables->idle_half];

			ACCOUNTS(ADD_PER_HIT, ACCOUNT_SKIP, ACCOUNT_SKIP);
			*counters = (struct hit_counters){0};
		}
		ACCOUNTS(ACCOUNT_SKIP, ADD_PER_CPU, ACCOUNT_SKIP);
	}
	return total;
}

struct raw_values tables_take_loss(struct tables *tables, uint32_t event, enum loss_reason reason)
{
	struct event_losses *losses = (struct event_losses *)tables->losses.bytes + event;
	struct raw_values *loss = &losses->in_half[tables->idle_half][reason];

	return (struct raw_values){.hits = TAKE_COUNT(&loss->hits),
				   .weight = TAKE_COUNT(&loss->weight)};
}

uint64_t tables_take_hotplug(struct tables *tables, size_t cpu)
{
	__u64 *time = &state_of(tables, cpu)->came_up_ns;

	/* A look first, so as not to take a busy CPU's cache line from it for nothing. */
	return __atomic_load_n(time, __ATOMIC_RELAXED) ? TAKE_COUNT(time) : 0;
}
