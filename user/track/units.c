#include "track/units.h"

#include "util/basics.h"

/* 0 unless the event is shown as time. The clock is, beside a timed event, so that they add up. */
static uint64_t ns_per_weight(const struct collect_config *config, const struct event *event)
{
	if (event->traits & EVENT_CLOCK && any_event_has(config, EVENT_TIMED))
		return NS_PER_SECOND / config->frequency;
	return event->traits & EVENT_TIMED ? 1 : 0;
}

bool units_weigh_spans(const struct collect_config *config, const struct event *event)
{
	return event->traits & EVENT_TIMED &&
	       !(event->traits & EVENT_HAS_FIELDS && config->weight_field);
}

void units_add_event(const struct collect_config *config, const struct event *event,
		     struct profile *profile)
{
	struct profile_event described = {profile_add_string(profile, event->name),
					  .has_hits = true,
					  .is_level = event->traits & EVENT_LEVEL};
	const char *unit = ns_per_weight(config, event) ? "microseconds" : event->kind->unit;
	char sum[128];

	if (event->traits & EVENT_HAS_FIELDS && config->weight_field) {
		/* Not the bare name: a field called "count" must not merge with hits. */
		snprintf(sum, sizeof(sum), "sum_of_%s", config->weight_field);
		unit = sum;
	}
	described.unit = profile_add_string(profile, unit);
	if (event->traits & EVENT_CLOCK) {
		described.period_unit = profile_add_string(profile, "nanoseconds");
		described.period = NS_PER_SECOND / config->frequency;
	} else if (event->traits & EVENT_TAKES_PERIOD && config->period > 1) {
		described.period_unit = profile_add_string(profile, "count");
		described.period = config->period;
	}
	profile_add_event(profile, &described);
}

uint64_t units_convert(const struct collect_config *config, const struct event *event,
		       uint64_t weight, uint64_t *spare_ns)
{
	uint64_t scale = ns_per_weight(config, event), ns = *spare_ns + weight * scale;

	*spare_ns = ns % NS_PER_US;
	return scale ? ns / NS_PER_US : weight;
}
