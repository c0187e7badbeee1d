/* Finds out, by trying, what works on this machine, and what would make the rest work. */
#pragma once

#include "util/error.h"

/* Tries what every profile needs: BPF tracing programs and perf events. */
bool diagnosis_can_profile(struct error *err);

/* Adds the likely cause and the fix to a refusal (EPERM, EACCES) by the kernel. Always false. */
bool diagnosis_explain(struct error *err);
