/* Loads and attaches the BPF programs, drains them while they run, and gives profiles. */
#pragma once

#include "collect/config.h"
#include "track/window.h"

struct collector;

/* Attaches everything, but counts nothing yet. `config` must outlive the collector. */
struct collector *collector_open(const struct collect_config *config, struct error *err);
void collector_close(struct collector *collector);

bool collector_start(struct collector *collector, struct error *err);

#define COLLECTOR_FDS 4
/* When one of these is readable, or collector_due_ns() has come, call collector_service(). */
void collector_fds(const struct collector *collector, int fds[COLLECTOR_FDS]);
uint64_t collector_due_ns(const struct collector *collector);
bool collector_service(struct collector *collector, struct error *err);

/* False once a drain has failed. A profile can still be taken, with the rest counted as lost. */
bool collector_check(const struct collector *collector, struct error *err);

/* The profile that is being built, as of the last drain. */
const struct window *collector_window(const struct collector *collector);
/* All that was counted since the last call. The caller frees it. `is_last` ends the counting. */
struct profile *collector_take(struct collector *collector, bool is_last, struct error *err);
