/* What the keys do. */
#pragma once

#include "cli/top/state.h"

/* Acts on every key that is waiting. A save that fails is no error here: the screen says it. */
bool keys_handle(struct top_state *top, struct error *err);
