/* Drives a run: drains the collector, keeps the watchers of code up to date, and gives profiles. */
#pragma once

#include "collect/config.h"
#include "track/window.h"

struct recorder;

/* Attaches everything, but counts nothing yet. `config` must outlive the recorder. */
struct recorder *recorder_open(const struct collect_config *config, struct error *err);
void recorder_close(struct recorder *recorder);

bool recorder_start(struct recorder *recorder, struct error *err);

#define RECORDER_FDS 4
/* When one of these is readable, or recorder_due_ns() has come, call recorder_service(). */
void recorder_fds(const struct recorder *recorder, int fds[RECORDER_FDS]);
uint64_t recorder_due_ns(const struct recorder *recorder);
bool recorder_service(struct recorder *recorder, struct error *err);

/* False once a drain has failed. A profile can still be taken, with the rest counted as lost. */
bool recorder_check(const struct recorder *recorder, struct error *err);

/* For the questions in collect/targets.h. */
const struct profile_bpf *recorder_programs(const struct recorder *recorder);

/* The profile that is being built, as of the last drain. */
const struct window *recorder_window(const struct recorder *recorder);
/* All that was counted since the last call. The caller frees it. `is_last` ends the counting. */
struct profile *recorder_take(struct recorder *recorder, bool is_last, struct error *err);
