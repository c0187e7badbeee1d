/* The hottest functions as plain text, in one part for each measure. */
#include "formats/format.h"

#include "formats/change_table.h"
#include "formats/duration_table.h"
#include "profile/description.h"
#include "util/basics.h"

#define TERMINAL_ROWS 30
#define TERMINAL_FEWEST_ROWS 10
/* Further parts give only their totals. */
#define TERMINAL_PARTS 4
#define SCALED_WIDTH 8

static void write_header(FILE *out, const char *side, const struct profile *profile)
{
	struct description description = profile_describe(profile);

	if (*description.subject)
		fprintf(out, "%s%s%s%s\n", side, description.subject,
			*description.origin ? "; " : "", description.origin);
	if (*description.accounts)
		fprintf(out, "%s\n", description.accounts);
}

/* In a file the exact number comes first, for scripts. */
static void write_total(const struct table_part *part)
{
	const struct measure *measure = part->rendering->named->measures.list.items;
	struct amount_text exact = amount_exact(measure->total, measure->unit);
	struct amount_text scaled = amount_scaled(measure->total, measure->unit);
	struct measure_text cpu = measure_cpu_time(measure);
	const char *shown = part->rendering->on_terminal ? scaled.text : exact.text;

	fprintf(part->out, "%s in all", shown);
	if (*cpu.text || !equals(shown, scaled.text))
		fprintf(part->out, " (%s)", *cpu.text ? cpu.text : scaled.text);
	fputc('\n', part->out);
}

static void write_rows(const struct table_part *part, const char *title,
		       const struct function_total *rows, size_t count)
{
	const struct named_profile *named = part->rendering->named;
	bool is_scaled =
		part->rendering->on_terminal && unit_kind_of(named->unit).scale != SCALE_PLAIN;
	int width = (int)MAX(strlen(table_amount(part, named->total).text),
			     is_scaled ? SCALED_WIDTH : strlen("TOTAL"));

	if (!count)
		return;
	fprintf(part->out, "\n%s%7s  %*s  %7s  %*s", title, "SELF%", width, "SELF", "TOTAL%", width,
		"TOTAL");
	table_write_last_heading(part);
	for (const struct function_total *row = rows; row < rows + MIN(count, part->row_limit);
	     row++) {
		fprintf(part->out, "%6.2f%%  %*s  %6.2f%%  %*s",
			percent_of(row->self, named->total), width,
			table_amount(part, row->self).text, percent_of(row->total, named->total),
			width, table_amount(part, row->total).text);
		table_write_row_name(part, row);
	}
	table_write_omitted(part->out, count, part->row_limit);
}

/* Moves the lines or offsets of the focused functions to `focused`, and keeps the rest in order. */
static bool take_focused(struct table_part *part, function_totals *focused)
{
	const struct rendering *rendering = part->rendering;
	size_t kept = 0;

	if (!rendering->filter || (rendering->rows != ROWS_LINE && rendering->rows != ROWS_OFFSET))
		return true;
	VEC_FOR_EACH(row, &part->rows) {
		if (!filter_focuses_on(rendering->filter,
				       &rendering->named->frames.items[row->frame]))
			part->rows.items[kept++] = *row;
		else if (!VEC_PUSH(focused, *row))
			return false;
	}
	part->rows.count = kept;
	functions_sort_by_total(focused);
	return true;
}

static bool write_hottest(struct table_part *part, struct error *err)
{
	AUTO_VEC function_totals focused = {0};

	if (!take_focused(part, &focused))
		return error_no_memory(err);
	write_rows(part, "In the focused functions:\n", focused.items, focused.count);
	if (focused.count && part->rendering->on_terminal)
		part->row_limit = TERMINAL_FEWEST_ROWS;
	write_rows(part, focused.count ? "In their callees and callers:\n" : "", part->rows.items,
		   part->rows.count);
	return duration_table_write(part->out, part->rendering, err);
}

static bool write_part(FILE *out, const struct rendering *rendering, size_t row_limit,
		       struct error *err)
{
	struct table_part part = {out, rendering, .row_limit = row_limit};
	bool written = functions_rows(rendering->named, rendering->rows, &part.rows, err);

	if (written && rendering->baseline) {
		change_table_write_totals(&part);
		change_table_write_rows(&part);
	} else if (written) {
		write_total(&part);
		written = write_hottest(&part, err);
	}
	VEC_FREE(&part.rows);
	return written;
}

static void write_other_totals(FILE *out, const struct named_profile *named, size_t first)
{
	size_t count = 0;

	for (size_t i = first; i < named->measures.list.count; i++) {
		const struct measure *measure = &named->measures.list.items[i];

		if (measure->stack_count && ++count <= TERMINAL_FEWEST_ROWS)
			fprintf(out, "%s%s: %s\n",
				count == 1 ? "\nOther events; -e NAME or -o FILE.txt gives their "
					     "rows:\n"
					   : "",
				measure->name,
				(named->is_comparison ? measure_comparison : measure_total)(measure)
					.text);
	}
	table_write_omitted(out, count, TERMINAL_FEWEST_ROWS);
}

bool text_table_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;
	size_t parts = named->measures.list.count, row_limit = SIZE_MAX;

	if (rendering->on_terminal) {
		parts = MIN(parts, TERMINAL_PARTS);
		row_limit = MAX(TERMINAL_ROWS / parts, TERMINAL_FEWEST_ROWS);
	}
	if (rendering->baseline)
		write_header(out, "Before: ", rendering->baseline);
	write_header(out, rendering->baseline ? "After: " : "", rendering->profile);
	for (size_t i = 0; i < parts; i++) {
		struct named_profile part = named_part(named, i);
		struct rendering of_part = *rendering;

		of_part.named = &part;
		if (named->measures.list.count > 1)
			fprintf(out, "\n%s: ", named->measures.list.items[i].name);
		if (!write_part(out, &of_part, row_limit, err))
			return false;
	}
	write_other_totals(out, named, parts);
	return true;
}
