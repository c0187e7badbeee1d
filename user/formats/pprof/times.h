/* Stores a profile's windows and its samples' cells, and reads them back. */
#pragma once

#include "formats/pprof/decoder.h"
#include "formats/pprof/encoder.h"

/* False means out of memory. */
bool pprof_put_windows(struct encoder *encoder, const struct profile *profile);

bool pprof_read_times(struct decoder *decoder);
/* Checks them against the sample's values, and borrows their bytes from `stored`. */
bool pprof_read_cells(struct decoder *decoder, const Pprof__Sample *stored, struct cells *cells);
