/* Finds out, by trying, what works on this machine, and what would make the rest work. */
#pragma once

#include "util/error.h"

/* Tries what every profile needs, which is these two. */
bool diagnosis_can_profile(struct error *err);

bool diagnosis_try_bpf(struct error *err);
bool diagnosis_try_perf_events(struct error *err);

/* Adds the likely cause and the fix to a refusal (EPERM, EACCES) by the kernel. Always false. */
bool diagnosis_explain(struct error *err);
