/* The watchers of kernel and of user code, which the recorder drives as one. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"
#include "track/kernel/kernel_code.h"
#include "track/user/user_code.h"

struct watchers {
	struct kernel_code *kernel; /* each is NULL if no stack part of its kind is taken */
	struct user_code *user;
	struct map_view generations;
	struct line_finder *line_finder;
	uint64_t updated_ns; /* every change before this is known */
};

/* Before the load, which needs to know where core text is. */
bool watchers_open(struct watchers *watchers, struct profile_bpf *bpf,
		   const struct collect_config *config, const id_list *cpus, struct error *err);
/* After the probes are attached, so that mapped files cannot take the descriptors that they need.
 */
bool watchers_start(struct watchers *watchers, const struct collect_config *config,
		    struct error *err);
void watchers_close(struct watchers *watchers);

/* `online_ns` is when the CPU came online, or any earlier time. */
bool watchers_add_cpu(struct watchers *watchers, int cpu, uint64_t online_ns, struct error *err);
bool watchers_update(struct watchers *watchers, struct error *err);
void watchers_use_profile(struct watchers *watchers, struct profile *profile);
void watchers_forget_before(struct watchers *watchers, uint64_t time_ns, const held_stacks *held);
/* With --lines: for the profile in use, once it is finished. */
void watchers_add_lines(struct watchers *watchers, struct profile *profile);
