/* Names what follows a wait's own stack: the run queue, a CPU limit, or whoever woke the thread. */
#pragma once

#include "track/naming.h"

/* Fills in the parts from PART_CAUSE on, which are empty for a sample that is no such wait. */
void name_cause(const struct namer *namer, const struct raw_sample *sample,
		struct named_part named[STACK_PARTS]);
