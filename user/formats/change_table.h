/* The text table of a comparison: the rows that grew and shrank the most. */
#pragma once

#include "formats/table_rows.h"

/* The rest of the line that starts the part. */
void change_table_write_totals(const struct table_part *part);
void change_table_write_rows(struct table_part *part);
