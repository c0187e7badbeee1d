/* Follows one process's /tmp/perf-PID.map as it grows. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct jit_symbols;

/*
 * For the process that had `tid` at `unix_ns`; NULL if that has ended. The file need not exist yet,
 * and can still be read once the process and its container are gone.
 */
struct jit_symbols *jit_symbols_new(pid_t tid, uint64_t unix_ns);
void jit_symbols_free(struct jit_symbols *symbols);

/* As perf_map_find(), with all that had been written by `time_ns` (CLOCK_MONOTONIC). */
const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset);
