#include "formats/change_table.h"

#include "util/basics.h"

#include <math.h>

/* In percentage points: anything less would be printed as 0.00. */
#define SMALLEST_CHANGE 0.005
#define SHARE_WIDTH 7
#define SCALED_WIDTH 9

/* In percentage points, or for amounts in the measure's unit. */
static double change(const struct named_profile *named, uint64_t before, uint64_t after)
{
	if (named->is_absolute)
		return (double)((__int128)after - scaled_baseline(named, before));

	double points = percent_of(after, named->total) - percent_of(before, named->baseline_total);

	return fabs(points) < SMALLEST_CHANGE ? 0 : points;
}

/* A function's own change; for one that only calls others, the change beneath it. */
static double leading_change(const struct named_profile *named, const struct function_total *row)
{
	double self = change(named, row->baseline_self, row->self);

	return self != 0 ? self : change(named, row->baseline_total, row->total);
}

static int most_changed_first(const void *left, const void *right, void *context)
{
	const struct function_total *a = left, *b = right;
	const struct named_profile *named = context;
	int order = COMPARE(fabs(change(named, b->baseline_self, b->self)),
			    fabs(change(named, a->baseline_self, a->self)));

	if (!order)
		order = COMPARE(fabs(change(named, b->baseline_total, b->total)),
				fabs(change(named, a->baseline_total, a->total)));
	return order ? order
		     : strcmp(named->frames.items[a->frame].name,
			      named->frames.items[b->frame].name);
}

static int column_width(const struct table_part *part)
{
	const struct named_profile *named = part->rendering->named;
	uint64_t largest = MAX(named->total, scaled_baseline(named, named->baseline_total));

	if (!named->is_absolute)
		return SHARE_WIDTH;
	return MAX((int)strlen(table_amount(part, largest).text) + 1, SCALED_WIDTH);
}

static void write_amounts(const struct table_part *part, int width, uint64_t before, uint64_t after)
{
	char difference[sizeof(struct amount_text) + 1];
	const char *sign = after > before ? "+" : after < before ? "-" : "";

	snprintf(difference, sizeof(difference), "%s%s", sign,
		 table_amount(part, MAX(before, after) - MIN(before, after)).text);
	fprintf(part->out, "%*s  %*s  %*s", width, difference, width,
		table_amount(part, before).text, width, table_amount(part, after).text);
}

static void write_columns(const struct table_part *part, int width, uint64_t before, uint64_t after)
{
	const struct named_profile *named = part->rendering->named;

	if (named->is_absolute)
		write_amounts(part, width, scaled_baseline(named, before), after);
	else
		fprintf(part->out, "%+7.2f  %6.2f%%  %6.2f%%", change(named, before, after),
			percent_of(before, named->baseline_total), percent_of(after, named->total));
}

static void write_heading(const struct table_part *part, int width, const char *title)
{
	static const char *const columns[] = {"SELF",  "BEFORE", "AFTER",
					      "TOTAL", "BEFORE", "AFTER"};

	fprintf(part->out, "\n%s:\n", title);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		fprintf(part->out, "%s%*s", i ? "  " : "", width, columns[i]);
	table_write_last_heading(part);
}

/* Lists the rows whose change has the sign of `direction`, and counts them. */
static size_t write_changed(const struct table_part *part, int direction)
{
	size_t count = 0, limit = part->row_limit / 2;
	int width = column_width(part);

	VEC_FOR_EACH(row, &part->rows) {
		if (leading_change(part->rendering->named, row) * direction <= 0 || ++count > limit)
			continue;
		if (count == 1)
			write_heading(part, width, direction > 0 ? "Grew" : "Shrank");
		write_columns(part, width, row->baseline_self, row->self);
		fputs("  ", part->out);
		write_columns(part, width, row->baseline_total, row->total);
		table_write_row_name(part, row);
	}
	table_write_omitted(part->out, count, limit);
	return count;
}

void change_table_write_totals(const struct table_part *part)
{
	const struct named_profile *named = part->rendering->named;
	const struct measure *measure = named->measures.list.items;
	bool on_terminal = part->rendering->on_terminal;

	if (on_terminal)
		fprintf(part->out, "%s\nChanges are ", measure_comparison(measure).text);
	else
		fprintf(part->out, "%s before, %s after; changes are ",
			amount_exact(named->baseline_total, named->unit).text,
			grouped(named->total).text);
	if (named->is_absolute)
		fprintf(part->out, "amounts, %s", measure_scale_note(measure).text);
	else
		fputs("in percentage points of each total", part->out);
	if (on_terminal)
		fputs(named->is_absolute ? "\n" : "; --absolute compares amounts\n", part->out);
	else
		fprintf(part->out, "; %s\n", measure_change(measure).text);
}

void change_table_write_rows(struct table_part *part)
{
	const struct named_profile *named = part->rendering->named;

	qsort_r(part->rows.items, part->rows.count, sizeof(*part->rows.items), most_changed_first,
		(void *)named);

	size_t grew = write_changed(part, 1), shrank = write_changed(part, -1);

	if (!grew && !shrank)
		fprintf(part->out, "\nNo %s's %s changed.\n", row_kind_names[part->rendering->rows],
			named->is_absolute ? "amount" : "share");
}
