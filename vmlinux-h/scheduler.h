/* A run queue, and a cgroup's share of one. task.h has the way there. */
#pragma once

#include "task.h"

#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct rq {
	struct task_struct *curr;
	__u64 clock;
	__u64 clock_pelt;
	unsigned long lost_idle_time;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
	__u64 throttled_clock_pelt, throttled_clock_pelt_time;
	__u64 throttled_clock_self, throttled_clock_self_time; /* from Linux 6.5 */
};

#pragma clang attribute pop
