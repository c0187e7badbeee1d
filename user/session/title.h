/* Says in a few words what a run profiles. */
#pragma once

#include "collect/config.h"

/* Both functions fill an empty `title` of this size. */
#define TITLE_SIZE 256

/* "cpu at 99 Hz", "sched:sched_switch, off-cpu and 12 more" */
void title_events(const struct collect_config *config, char *title);
/* "the whole machine", "pid 12, CPU 0", "command make" */
void title_targets(const struct target_config *targets, char **command, char *title);
