/* Source: a snapshot's file bpf-functions, with a line "HEX_ADDRESS DECIMAL_LENGTH NAME" for each.
 */
#pragma once

#include "resolve/kernel/code_segment.h"

#include <stdio.h>

bool bpf_functions_read(const char *path, const struct warnings *warnings, code_segments *segments,
			struct error *err);
/* Each segment is one function. */
void bpf_functions_write(const code_segments *segments, FILE *file);
