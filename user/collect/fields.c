#include "collect/fields.h"

#include "util/basics.h"

#include <bpf/bpf.h>

_Static_assert(FIELD_MAX_SPLITS *SPLIT_CODE_BITS <= SPLIT_EPOCH_SHIFT, "one word holds all");

void fields_prepare(struct profile_bpf *bpf, const struct collect_config *config)
{
	VEC_FOR_EACH(event, &config->events) {
		const struct event_fields *fields = event->fields;

		if (!fields)
			continue;
		bpf->rodata->reads_fields = true;
		bpf->rodata->most_field_tests =
			MAX(bpf->rodata->most_field_tests, fields->program.test_count);
		bpf_map__set_max_entries(bpf->maps.field_programs, config->events.count);
		if (!fields->split_count)
			continue;
		bpf->rodata->field_split_count = fields->split_count;
		bpf->rodata->settings.split |= SPLIT_FIELDS;
		bpf_map__set_max_entries(bpf->maps.split_slots,
					 SPLIT_TABLE(fields->split_count, 0) * SPLIT_SLOTS);
	}
}

bool fields_install(struct profile_bpf *bpf, const struct collect_config *config,
		    struct split_tables *tables, struct error *err)
{
	VEC_FOR_EACH(event, &config->events)
		if (event->fields && bpf_map_update_elem(bpf_map__fd(bpf->maps.field_programs),
							 &event->index, &event->fields->program, 0))
			return error_errno(err, "cannot set the filter of %s", event->name);
	bpf->bss->split_epoch = tables->epoch = 1;
	return !bpf->rodata->field_split_count ||
	       map_view_open_whole(&tables->slots, bpf->maps.split_slots, err);
}

static uint32_t epoch_after(uint32_t epoch)
{
	return epoch % SPLIT_LAST_EPOCH + 1;
}

static struct split_slot *table_of(const struct split_tables *tables, size_t field, uint32_t epoch)
{
	return (struct split_slot *)tables->slots.bytes + SPLIT_TABLE(field, epoch) * SPLIT_SLOTS;
}

/* The tables in use stay as they are, for the samples that have yet to be read. */
void fields_make_room(struct profile_bpf *bpf, struct split_tables *tables)
{
	uint32_t *counts = (uint32_t *)bpf->bss->split_value_counts;
	uint32_t next = epoch_after(tables->epoch);
	bool is_full = false;

	for (size_t i = 0; i < bpf->rodata->field_split_count; i++)
		is_full |= counts[SPLIT_TABLE(i, tables->epoch)] >= SPLIT_MAX_VALUES;
	if (!is_full)
		return;
	for (size_t i = 0; i < bpf->rodata->field_split_count; i++) {
		memset(table_of(tables, i, next), 0, SPLIT_SLOTS * sizeof(struct split_slot));
		counts[SPLIT_TABLE(i, next)] = 0;
	}
	tables->epoch = next;
	__atomic_store_n(&bpf->bss->split_epoch, next, __ATOMIC_SEQ_CST);
}

static bool tests_kernel_string(const struct field_program *program)
{
	for (size_t i = 0; i < program->test_count; i++)
		if (program->tests[i].place.source == FIELD_KERNEL_POINTER)
			return true;
	return false;
}

void fields_finish(const struct profile_bpf *bpf, const struct collect_config *config)
{
	struct field_program program;

	VEC_FOR_EACH(event, &config->events) {
		if (!event->fields || bpf_map_lookup_elem(bpf_map__fd(bpf->maps.field_programs),
							  &event->index, &program))
			continue;
		if (program.unreadable)
			warnings_add(config->warnings,
				     "--where could not read a string of %s %llu times, as its "
				     "page was not in memory; those counted as unequal%s",
				     event->name, program.unreadable,
				     tests_kernel_string(&program)
					     ? "; for a pointer into a program, write FIELD:ustring"
					     : "");
		if (program.unreadable_arguments)
			warnings_add(config->warnings,
				     "left out %u hits of %s, as an argument for --where or "
				     "--weight was on a page that was not in memory",
				     program.unreadable_arguments, event->name);
	}
}

struct split_value split_tables_value(const struct split_tables *tables, uint64_t codes,
				      size_t index)
{
	uint32_t code = codes >> index * SPLIT_CODE_BITS & ((1U << SPLIT_CODE_BITS) - 1);
	uint32_t epoch = codes >> SPLIT_EPOCH_SHIFT;

	if (code > CODE_OF_ERRNO)
		return (struct split_value){.number = CODE_OF_ERRNO - (uint64_t)code};
	if (code >= SPLIT_SLOTS)
		return (struct split_value){.missing = code};

	const struct split_slot *slot = table_of(tables, index, epoch) + code;

	/* A sample that BPF held for several windows can outlive its table. */
	if ((epoch != tables->epoch && epoch_after(epoch) != tables->epoch) ||
	    !__atomic_load_n(&slot->is_written, __ATOMIC_ACQUIRE))
		return (struct split_value){.missing = CODE_OF_OTHER};
	return (struct split_value){.number = slot->words[0], .text = (const char *)slot->words};
}
