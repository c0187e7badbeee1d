/* What the pprof writer and reader agree on, beyond pprof.proto. */
#pragma once

#include "profile/profile.h"

#include <pprof.pb-c.h>

#define PPROF_FORMAT_VERSION 1

#define PPROF_LABEL_EVENT "event"

/* To pprof, "samples" is a type of value, whose unit is "count". */
#define PPROF_SAMPLES "samples"
#define PPROF_COUNT "count"

#define PPROF_SAME_KIND(name) ((int)CODE_##name == (int)PPROF__LOCATION__KIND__##name)
_Static_assert(PPROF_SAME_KIND(NONE) && PPROF_SAME_KIND(CORE) && PPROF_SAME_KIND(MODULE) &&
		       PPROF_SAME_KIND(BPF) && PPROF_SAME_KIND(USER) && PPROF_SAME_KIND(JIT),
	       "enum code_kind is stored as it is");
