/* What the kernel's BTF says of its functions' parameters and results. */
#pragma once

#include "events/event_format.h"
#include "events/kprobe/targets.h"

/* Never NULL for the lack of BTF: then no function has a prototype. */
struct prototypes *prototypes_open(const struct kprobe_targets *targets, struct error *err);
void prototypes_free(struct prototypes *prototypes);
DEFINE_AUTO(struct prototypes *, prototypes_free)

/* The fields of one function's calls. `ret`, unless NULL, stands in for its result's own type. */
struct event_format *prototypes_format(struct prototypes *prototypes, const char *event,
				       const struct kprobe_target *target,
				       const struct event_field *ret, struct error *err);
