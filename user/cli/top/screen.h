/* Draws the whole screen: the header, the lists or the help, the latest warning, the bottom line.
 */
#pragma once

#include "cli/top/state.h"

void screen_draw(struct top_state *top);
