/* Gives BPF what --where, --weight and --split FIELD compile to, and reads the split's values. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

/* The values that the codes in samples stand for. All zeroes is a closed one. */
struct split_tables {
	struct map_view slots;
	uint32_t epoch;
};

/* Before the load, and after it. */
void fields_prepare(struct profile_bpf *bpf, const struct collect_config *config);
bool fields_install(struct profile_bpf *bpf, const struct collect_config *config,
		    struct split_tables *tables, struct error *err);
/* At the end of a window: if a field has reached its limit, the next starts with empty tables. */
void fields_make_room(struct profile_bpf *bpf, struct split_tables *tables);
/* Warns of fields that could not be read. */
void fields_finish(const struct profile_bpf *bpf, const struct collect_config *config);

/* The value of the field at `index` in --split, from a key's `field_values`. */
struct split_value split_tables_value(const struct split_tables *tables, uint64_t codes,
				      size_t index);
