/*
 * The kernel's reports of processes and their executable mappings: perf's records, and among them
 * those of bpf/mapping_watch.bpf.c (include/shared/mapping_note.h).
 */
#pragma once

#include "track/code_watch.h"
#include "track/perf_rings.h"

struct mapping_watch;

struct mapping_watch *mapping_watch_open(const struct code_watch_setup *setup, struct error *err);
void mapping_watch_close(struct mapping_watch *watch);

bool mapping_watch_add_cpu(struct mapping_watch *watch, int cpu, struct error *err);
/* Readable when there may be new code, or many reports. The rest can wait for the next drain. */
int mapping_watch_fd(const struct mapping_watch *watch);
/* As perf_rings_read(). */
bool mapping_watch_read(struct mapping_watch *watch, perf_record_fn *handle, void *context,
			struct error *err);

/* Whether the kernel has ever skipped a program that reports moved or shared code. */
bool mapping_watch_was_skipped(const struct mapping_watch *watch);
