/* The hottest functions as plain text; for a comparison, those that grew and shrank the most. */
#include "formats/format.h"

#include "formats/duration_table.h"
#include "profile/description.h"
#include "profile/functions.h"
#include "util/basics.h"

#include <math.h>

/* In percentage points: anything less would be printed as 0.00. */
#define SMALLEST_CHANGE 0.005
#define TERMINAL_ROWS 30

static void write_header(FILE *out, const char *side, const struct profile *profile)
{
	struct description description = profile_describe(profile);

	if (*description.subject)
		fprintf(out, "%s%s%s%s\n", side, description.subject,
			*description.origin ? "; " : "", description.origin);
	if (*description.accounts)
		fprintf(out, "%s\n", description.accounts);
}

static void write_function(FILE *out, const struct named_frame *frame)
{
	fprintf(out, "  %s", frame->name);
	if (frame->role == ROLE_LABEL)
		fputs("  (thread, no frames)", out);
	if (frame->role == ROLE_INLINED)
		fputs("  (inlined)", out);
	if (*frame->owner && frame->kind != CODE_CORE && frame->name[0] != '[')
		fprintf(out, "  [%s]", frame->owner);
	fputc('\n', out);
}

static void write_omitted(FILE *out, size_t count, size_t shown)
{
	if (count > shown)
		fprintf(out, "... and %s more; -o FILE.txt lists them all\n",
			grouped(count - shown).text);
}

static void write_hottest(FILE *out, const struct named_profile *named, const function_totals *rows,
			  size_t row_limit)
{
	int width = (int)MAX(strlen(grouped(named->total).text), strlen("TOTAL"));

	fprintf(out, "%s %s in all\n", grouped(named->total).text, named->unit);
	if (!rows->count)
		return;
	fprintf(out, "\n%7s  %*s  %7s  %*s  FUNCTION\n", "SELF%", width, "SELF", "TOTAL%", width,
		"TOTAL");
	for (size_t i = 0; i < MIN(rows->count, row_limit); i++) {
		const struct function_total *row = &rows->items[i];

		fprintf(out, "%6.2f%%  %*s  %6.2f%%  %*s", percent_of(row->self, named->total),
			width, grouped(row->self).text, percent_of(row->total, named->total), width,
			grouped(row->total).text);
		write_function(out, &named->frames.items[row->frame]);
	}
	write_omitted(out, rows->count, row_limit);
}

static double change(const struct named_profile *named, uint64_t before, uint64_t after)
{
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

static void write_shares(FILE *out, const struct named_profile *named, uint64_t before,
			 uint64_t after)
{
	fprintf(out, "%+7.2f  %6.2f%%  %6.2f%%", change(named, before, after),
		percent_of(before, named->baseline_total), percent_of(after, named->total));
}

/* Lists the rows whose change has the sign of `direction`, and counts them. */
static size_t write_changed(FILE *out, const struct named_profile *named,
			    const function_totals *rows, int direction, size_t row_limit)
{
	size_t count = 0;

	VEC_FOR_EACH(row, rows) {
		if (leading_change(named, row) * direction <= 0 || ++count > row_limit)
			continue;
		if (count == 1)
			fprintf(out, "\n%s:\n%7s  %7s  %7s  %7s  %7s  %7s  FUNCTION\n",
				direction > 0 ? "Grew" : "Shrank", "SELF", "BEFORE", "AFTER",
				"TOTAL", "BEFORE", "AFTER");
		write_shares(out, named, row->baseline_self, row->self);
		fputs("  ", out);
		write_shares(out, named, row->baseline_total, row->total);
		write_function(out, &named->frames.items[row->frame]);
	}
	write_omitted(out, count, row_limit);
	return count;
}

static void write_comparison(FILE *out, const struct named_profile *named, function_totals *rows,
			     size_t row_limit)
{
	fprintf(out, "%s %s before, %s after; changes are in percentage points of each total\n",
		grouped(named->baseline_total).text, named->unit, grouped(named->total).text);
	qsort_r(rows->items, rows->count, sizeof(*rows->items), most_changed_first, (void *)named);

	size_t grew = write_changed(out, named, rows, 1, row_limit / 2);
	size_t shrank = write_changed(out, named, rows, -1, row_limit / 2);

	if (!grew && !shrank)
		fputs("\nNo function's share changed.\n", out);
}

bool text_table_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;
	size_t row_limit = rendering->on_terminal ? TERMINAL_ROWS : SIZE_MAX;
	function_totals rows = {0};

	if (!functions_hottest(named, &rows, err))
		return false;
	if (rendering->baseline) {
		write_header(out, "Before: ", rendering->baseline);
		write_header(out, "After: ", rendering->profile);
		write_comparison(out, named, &rows, row_limit);
	} else {
		write_header(out, "", rendering->profile);
		write_hottest(out, named, &rows, row_limit);
	}
	VEC_FREE(&rows);
	return duration_table_write(out, rendering, err);
}
