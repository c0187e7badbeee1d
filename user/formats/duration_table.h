/* The parts of the table that say how many hits a timed event had, and how long they took. */
#pragma once

#include "formats/format.h"

/* Writes nothing for a profile without durations. */
bool duration_table_write(FILE *out, const struct rendering *rendering, struct error *err);
