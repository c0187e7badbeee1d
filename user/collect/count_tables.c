#include "collect/count_tables.h"

#include "util/basics.h"

#include <stdlib.h>
#include <unistd.h>

#define SHARED_BUDGET (24 * MIB)
#define SMALLEST_DEFAULT (256 * KIB)
#define DEFAULT_FOR_SAMPLERS MIB
#define DEFAULT_FOR_PROBES (4 * MIB)
/* The index has more slots than the table has room for records. */
#define TABLE_BYTES_PER_SLOT 64

#define TAKE_COUNT(place) __atomic_exchange_n(place, 0, __ATOMIC_ACQ_REL)

/* Most programs end within microseconds; after that, a preempted one may need our CPU. */
#define SPIN_NS (100 * NS_PER_US)
#define NAP_US 200

/* A program that outlasted the wait for it. It may yet write to the space that it has claimed. */
struct stall {
	__u64 sequence; /* of its context; 0 if there is none */
	uint32_t half;
};

struct cpu_progress {
	struct stall stalls[CONTEXTS_PER_CPU];
	size_t bytes_read[2]; /* of the table of this number, while a stall keeps it from reuse */
};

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
	settings->tables_are_shared = libbpf_num_possible_cpus() != (int)count;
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
	tables->progress = calloc(tables->cpu_count, sizeof(*tables->progress));
	return (tables->progress || error_no_memory(err)) &&
	       map_view_open_whole(&tables->cpu_states, bpf->maps.cpu_states, err) &&
	       map_view_open_whole(&tables->losses, bpf->maps.losses, err);
}

void tables_close(struct tables *tables)
{
	map_view_close(&tables->cpu_states);
	map_view_close(&tables->losses);
	free(tables->progress);
}

static struct cpu_state *state_of(const struct tables *tables, size_t cpu)
{
	return (struct cpu_state *)tables->cpu_states.bytes + cpu;
}

static __u64 sequence_of(const struct context_state *context)
{
	return __atomic_load_n(&context->sequence, __ATOMIC_SEQ_CST);
}

/* Does not wait a second time for the same program. */
static bool wait_for_release(const struct context_state *context, struct stall *stall,
			     uint32_t half, uint64_t start_ns)
{
	__u64 held = sequence_of(context);

	if (held % 2 && held == stall->sequence)
		return false;
	stall->sequence = 0;
	while (held % 2 && sequence_of(context) == held) {
		uint64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;

		if (waited_ns > LONGEST_WAIT_SECONDS * NS_PER_SECOND) {
			*stall = (struct stall){held, half};
			return false;
		}
		if (waited_ns > SPIN_NS)
			usleep(NAP_US);
	}
	return true;
}

bool tables_switch(struct tables *tables)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	bool all_released = true;

	tables->idle_half =
		__atomic_fetch_add(&tables->bpf->bss->active_half, 1, __ATOMIC_SEQ_CST) & 1;
	for (size_t cpu = 0; cpu < tables->cpu_count; cpu++)
		for (size_t i = 0; i < CONTEXTS_PER_CPU; i++)
			all_released &= wait_for_release(&state_of(tables, cpu)->contexts[i],
							 &tables->progress[cpu].stalls[i],
							 tables->idle_half, start_ns);
	return all_released;
}

bool tables_are_filling(const struct tables *tables)
{
	const struct settings *settings = &tables->bpf->rodata->settings;
	uint32_t half = tables->bpf->bss->active_half & 1;

	for (size_t i = 0; i < settings->table_count; i++)
		if (__atomic_load_n(&state_of(tables, i)->record_bytes[half], __ATOMIC_RELAXED) -
			    tables->progress[i].bytes_read[half] +
			    settings->index_slots * sizeof(__u32) >=
		    settings->table_size / 4)
			return true;
	return false;
}

static bool has_stall(const struct tables *tables, size_t table)
{
	size_t table_count = tables->bpf->rodata->settings.table_count;

	for (size_t cpu = table; cpu < tables->cpu_count; cpu += table_count) {
		const struct stall *stalls = tables->progress[cpu].stalls;

		for (size_t i = 0; i < CONTEXTS_PER_CPU; i++)
			if (stalls[i].sequence && stalls[i].half == tables->idle_half)
				return true;
	}
	return false;
}

/* Reads the records between two counts of claimed bytes, and erases them if they can be reused. */
static void read_table(const struct settings *settings, char *table, size_t from, size_t claimed,
		       bool is_reused, raw_sample_fn *handle, void *context)
{
	size_t index_size = settings->index_slots * sizeof(__u32);
	/* BPF goes on claiming space when the table is full, but starts no record past this. */
	size_t last_start = settings->table_size - LARGEST_RECORD_SIZE;

	for (size_t at = index_size + from; at < index_size + claimed && at <= last_start;) {
		const struct stack_record *record = (const void *)(table + at);

		if (record->id == TIME_MARK_ID) {
			at += sizeof(struct time_mark);
			continue;
		}
		/* A stalled program's. Without its size, the next cannot be found. */
		if (!__atomic_load_n(&record->values.hits, __ATOMIC_ACQUIRE))
			break;

		struct raw_sample sample = raw_sample_of_record(record), other;

		sample.marks = (struct raw_marks){table, record->latest_mark, record->lacks_a_mark};
		at += stack_record_size(record);
		if (record->key.flags & SAMPLE_HAS_OTHER) {
			record = (const void *)(table + at);
			other = raw_sample_of_record(record);
			sample.other = &other;
			at += stack_record_size(record);
		}
		handle(context, &sample);
	}
	memset(table, 0, MIN(index_size + (is_reused ? claimed : 0), settings->table_size));
}

bool tables_take_records(struct tables *tables, raw_sample_fn *handle, void *context,
			 struct error *err)
{
	const struct settings *settings = &tables->bpf->rodata->settings;

	for (size_t i = 0; i < settings->table_count; i++) {
		__u64 *count = &state_of(tables, i)->record_bytes[tables->idle_half];
		size_t *bytes_read = &tables->progress[i].bytes_read[tables->idle_half];
		bool is_reused = !has_stall(tables, i);
		size_t claimed =
			is_reused ? TAKE_COUNT(count) : __atomic_load_n(count, __ATOMIC_ACQUIRE);
		size_t number = (size_t)tables->idle_half * settings->table_count + i;
		struct map_view table;

		if (!claimed)
			continue;
		/* One at a time, since all that is mapped counts as resident. */
		if (!map_view_open(&table, tables->bpf->maps.tables, number * settings->table_size,
				   settings->table_size, err))
			return false;
		read_table(settings, table.bytes, *bytes_read, claimed, is_reused, handle, context);
		*bytes_read = is_reused ? 0 : claimed;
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

struct cpu_presence *tables_presence(struct tables *tables, size_t cpu)
{
	return &state_of(tables, cpu)->presence;
}
