/* Says in a few words what a run profiles. */
#pragma once

#include "collect/config.h"

/* "cpu at 99 Hz", "sched:sched_switch, off-cpu and 12 more" */
void subject_events(const struct collect_config *config, char *text, size_t size);
/* "the whole machine", "pid 12, CPU 0", "command make" */
void subject_targets(const struct target_config *targets, char **command, char *text, size_t size);
