/*
 * Linux 7.2 lets the programs of raw and system call tracepoints be preempted, and skips a program
 * while it is under way on that CPU. One preempted task then hides the events of all the others
 * there. The programs of perf's other tracepoints are never preempted.
 */
#pragma once

#include <stdbool.h>

bool kernel_preempts_tracepoints(void);

/* False for the tracepoints that are known to fire where no task can take the CPU. */
bool tracepoint_can_be_preempted(const char *bare_name);
