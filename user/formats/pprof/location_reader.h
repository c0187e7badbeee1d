/* Reads a pprof file's mappings, functions and locations. */
#pragma once

#include "formats/pprof/decoder.h"

/* What a frame costs beyond its name, wherever it is drawn. */
#define FRAME_COST 32

struct read_location {
	location_id id;
	uint32_t frames; /* inlined ones included; 0 for a root frame that repeats a label */
	size_t cost; /* of each use, in bytes of the decoder's budget */
};

/* All zeroes is an empty table. */
struct location_table {
	struct id_index mapping_ids, function_ids, location_ids;
	VEC(mapping_id) mappings;
	VEC(struct read_location) locations;
	VEC(struct profile_line) lines;
};

bool location_table_read(struct decoder *decoder, struct location_table *table);
void location_table_clear(struct location_table *table);

/* By the file's ID. NULL means that the decoder has failed. */
const struct read_location *location_table_find(struct decoder *decoder,
						const struct location_table *table, uint64_t id);
