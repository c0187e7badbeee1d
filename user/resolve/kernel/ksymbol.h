/* Source: PERF_RECORD_KSYMBOL, which gives generated code its lifetime. */
#pragma once

#include "resolve/kernel/survey.h"

#include <linux/perf_event.h>

/* Set `map`, and the rest to zero. Open the events before the first survey begins. */
struct ksymbol_history {
	struct segment_map *map;
	bool in_step; /* false asks for a survey; until then records are of no use */
	uint64_t surveyed_ns; /* when the last one ended */
	uint64_t lost_ns; /* when records were last lost */
};

/* Records must come in the order of their times. */
bool ksymbol_apply(struct ksymbol_history *history, const struct perf_event_header *record,
		   uint64_t time, struct error *err);

/* Records from after `time` are missing, so no generated code is known from then on. */
void ksymbol_lose(struct ksymbol_history *history, uint64_t time);

/* Takes the survey's generated code. Records made while it ran must be applied afterwards. */
bool ksymbol_adopt(struct ksymbol_history *history, struct survey *survey, struct error *err);
