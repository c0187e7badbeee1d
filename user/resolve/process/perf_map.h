/* The symbols that a JIT compiler appends to /tmp/perf-PID.map, as lines of START SIZE NAME. */
#pragma once

#include "resolve/process/jit_code.h"
#include "util/scope.h"

/* A longer line is cut. */
#define PERF_MAP_MAX_LINE (4 * KIB)

struct perf_map;

struct perf_map *perf_map_new(void);
void perf_map_free(struct perf_map *map);
DEFINE_AUTO(struct perf_map *, perf_map_free)

/*
 * Takes the next piece of the file, which may end in the middle of a line. A symbol displaces all
 * earlier ones that it overlaps: their code has been freed. Other lines are skipped.
 */
void perf_map_feed(struct perf_map *map, const char *bytes, size_t size);

/* Its times are numbers of bytes fed. */
struct jit_code *perf_map_code(struct perf_map *map);

/* The name, valid until the next feed, and the offset in that function; or NULL. */
const char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t *offset);
