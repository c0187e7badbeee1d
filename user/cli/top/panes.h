/* Draws the lists. */
#pragma once

#include "cli/top/listing.h"

/* Fills those rows of the screen, scrolling each list to its cursor. */
void panes_draw(struct listing *listing, int top, int height);
