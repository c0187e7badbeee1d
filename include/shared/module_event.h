/* What bpf/module_watch.bpf.c reports, since PERF_RECORD_KSYMBOL says nothing of modules. */
#pragma once

#include <linux/types.h>

#define MODULE_NAME_SIZE 64

struct module_event {
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u64 is_load; /* just before its init function runs; otherwise, just before it is freed */
	char name[MODULE_NAME_SIZE];
};

_Static_assert(sizeof(struct module_event) == 80, "shared with BPF");
