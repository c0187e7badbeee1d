/* Says in a few words what a run profiles. */
#pragma once

#include "collect/config.h"

/* Each function fills an empty `title` of this size. */
#define TITLE_SIZE 256
#define OPTIONS_TITLE_SIZE 2048

/* "cpu at 99 Hz", "sched:sched_switch, off-cpu and 12 more" */
void title_events(const struct collect_config *config, char *title);
/* "the whole machine", "pid 12, CPU 0", "command make" */
void title_targets(const struct target_config *targets, char **command, char *title);
/* "--state D --min-block 1ms". A condition can be long, so this title has a size of its own. */
void title_event_options(const struct collect_config *config, const struct event *event,
			 char title[OPTIONS_TITLE_SIZE]);
/* "--kernel-only", or "" */
void title_stack_options(const struct collect_config *config, char *title);
/* Appends "--during syscall:fsync --slower 10ms", which holds for every event; or nothing. */
void title_during(const struct collect_config *config, char title[OPTIONS_TITLE_SIZE]);
