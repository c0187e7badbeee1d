/* What the text table of a profile and that of a comparison share. */
#pragma once

#include "formats/format.h"
#include "profile/functions.h"

/* One part of the text: the rows of one measure. */
struct table_part {
	FILE *out;
	const struct rendering *rendering; /* its `named` has that measure alone */
	function_totals rows;
	size_t row_limit;
};

/* For a column: scaled on a terminal, and exact in a file, which scripts read. */
struct amount_text table_amount(const struct table_part *part, uint64_t value);

/* Each of these ends a line. */
void table_write_last_heading(const struct table_part *part);
void table_write_row_name(const struct table_part *part, const struct function_total *row);
void table_write_omitted(FILE *out, size_t count, size_t shown);
