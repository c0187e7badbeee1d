/* Has each CPU that comes online sampled again, and adds up the time that passed until then. */
#pragma once

#include "collect/collector.h"

/* Opens all that one CPU needs. It has been online since `online_ns`, or 0 if that is not known. */
typedef bool add_cpu_fn(void *context, int cpu, uint64_t online_ns, struct error *err);

/* Set the first three members, and zero the rest. */
struct hotplug {
	struct collector *collector;
	add_cpu_fn *add_cpu;
	void *context;

	uint64_t unsampled_ns; /* since the last hotplug_take_ticks() */
};

/* Adds the CPUs that are online now. */
bool hotplug_start(struct hotplug *hotplug, struct error *err);
/* Adds those that have come up since. */
void hotplug_follow(struct hotplug *hotplug);
/* The clock ticks that were missed since the last call. For other samplers it raises a doubt. */
uint64_t hotplug_take_ticks(struct hotplug *hotplug);
