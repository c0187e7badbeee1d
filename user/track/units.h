/* The unit that each event is shown in, and the way from BPF's weights to it. */
#pragma once

#include "collect/config.h"
#include "profile/profile.h"

void units_add_event(const struct collect_config *config, const struct event *event,
		     struct profile *profile);

/* `spare_ns` carries parts of a microsecond over to the event's next call, so totals are exact. */
uint64_t units_convert(const struct collect_config *config, const struct event *event,
		       uint64_t weight, uint64_t *spare_ns);
/* Whether the event's weight is the length of its hits. */
bool units_weigh_spans(const struct collect_config *config, const struct event *event);
