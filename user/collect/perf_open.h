/* glibc has no wrapper for perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>

/* An event for every task on one CPU. */
int perf_open_on_cpu(struct perf_event_attr *attr, int cpu);
