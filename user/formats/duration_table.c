#include "formats/duration_table.h"

#include "formats/table_rows.h"
#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>

#define TERMINAL_ROWS 10
/* Of a stack's last frames, on a terminal. */
#define TERMINAL_STACK_COLUMNS 70

struct row {
	uint32_t index; /* of a stack, a frame or an event */
	uint64_t total_ns;
	struct duration_summary summary;
};

typedef VEC(struct row) row_list;

static int longest_in_all_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
					  : COMPARE(a->index, b->index);
}

static bool list_rows(const struct durations *durations, size_t count, row_list *rows)
{
	rows->count = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct row row = {i, durations[i].total_ns, durations_summarise(&durations[i])};

		if (row.summary.hits && !VEC_PUSH(rows, row))
			return false;
	}
	VEC_SORT(rows, longest_in_all_first);
	return true;
}

static int column_width(bool is_scaled)
{
	return (int)strlen(is_scaled ? "99.9 ms" : "99999999.9");
}

static void write_heading(FILE *out, const char *title, const char *last_column, bool is_scaled)
{
	static const char *const columns[] = {"TIME", "MEAN", "P50", "P99", "MAX"};

	fprintf(out, "\nDurations by %s%s:\n%9s", title, is_scaled ? "" : ", in microseconds",
		"HITS");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		fprintf(out, "  %*s", column_width(is_scaled), columns[i]);
	fprintf(out, "  %s\n", last_column);
}

static void write_time(FILE *out, uint64_t ns, bool is_scaled)
{
	if (is_scaled)
		fprintf(out, "%*s  ", column_width(true), duration_scaled(ns).text);
	else
		fprintf(out, "%*.1f  ", column_width(false), (double)ns / NS_PER_US);
}

static void write_figures(FILE *out, const struct row *row, bool is_scaled)
{
	if (is_scaled)
		fprintf(out, "%9s  ", grouped(row->summary.hits).text);
	else
		fprintf(out, "%9" PRIu64 "  ", row->summary.hits);
	write_time(out, row->total_ns, is_scaled);
	for (enum duration_figure figure = 0; figure < DURATION_FIGURES; figure++)
		write_time(out, row->summary.ns[figure], is_scaled);
}

/* A system call's kernel frames are always the same, and would crowd out its callers. */
static bool is_shown(const struct named_profile *named, const struct named_stack *stack,
		     uint32_t index, bool on_terminal)
{
	return !on_terminal || !is_syscall_event(stack_event(named, stack)) ||
	       !code_is_kernel(named->frames.items[stack->frames[index]].kind);
}

/* On a terminal, the labels and as many of the last frames as fit. */
static void write_stack(FILE *out, const struct named_profile *named,
			const struct named_stack *stack, bool on_terminal)
{
	const struct named_frame *frames = named->frames.items;
	const char *separator = "";
	uint32_t tail = on_terminal ? stack->depth : 0;

	for (size_t used = 0; tail; tail--) {
		size_t length = strlen(frames[stack->frames[tail - 1]].name);

		if (!is_shown(named, stack, tail - 1, on_terminal))
			continue;
		if (used && used + length > TERMINAL_STACK_COLUMNS)
			break;
		used += length + 1;
	}
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct named_frame *frame = &frames[stack->frames[i]];
		bool is_named = i >= tail || frame->role == ROLE_LABEL;

		if (is_shown(named, stack, i, on_terminal) && (is_named || i + 1 == tail)) {
			fprintf(out, "%s%s", separator, is_named ? frame->name : "...");
			separator = ";";
		}
	}
	fputc('\n', out);
}

/* From the samples, since stacks that weigh less than a microsecond have no name. */
static bool add_up_calls(const struct rendering *rendering, struct durations *by_event)
{
	const struct profile *profile = rendering->profile;
	const struct named_profile *named = rendering->named;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		uint32_t event = profile_sample(profile, i)->event;
		const char *name = profile_string(profile, profile->events.items[event].name);

		if (is_call_event(name) && named->measures.of_event[event] == named->measure &&
		    !durations_add(&by_event[event], profile_values(profile, i).durations))
			return false;
	}
	return true;
}

static bool write_calls(FILE *out, const struct rendering *rendering, row_list *rows)
{
	const struct profile *profile = rendering->profile;
	struct durations *by_event = calloc(profile->events.count + 1, sizeof(*by_event));
	bool listed = by_event && add_up_calls(rendering, by_event) &&
		      list_rows(by_event, profile->events.count, rows);

	durations_free(by_event, profile->events.count);
	if (!listed)
		return false;

	size_t shown = rendering->on_terminal ? MIN(rows->count, TERMINAL_ROWS) : rows->count;

	if (shown)
		write_heading(out, "call", "CALL", rendering->on_terminal);
	for (size_t i = 0; i < shown; i++) {
		const struct row *row = &rows->items[i];
		AUTO_FREE char *name =
			strdup(profile_string(profile, profile->events.items[row->index].name));

		if (!name)
			return false;
		text_make_printable(name);
		write_figures(out, row, rendering->on_terminal);
		fprintf(out, "%s\n", name);
	}
	table_write_omitted(out, rows->count, shown);
	return true;
}

static bool write_functions(FILE *out, const struct named_profile *named, row_list *rows)
{
	struct durations *by_frame = functions_durations(named);
	bool listed = by_frame && list_rows(by_frame, named->frames.count, rows);

	durations_free(by_frame, named->frames.count);
	if (listed && rows->count) {
		write_heading(out, "function", "FUNCTION", false);
		VEC_FOR_EACH(row, rows) {
			if (named->frames.items[row->index].is_syscall)
				continue;
			write_figures(out, row, false);
			fprintf(out, "%s\n", named->frames.items[row->index].name);
		}
	}
	return listed;
}

static bool write_stacks(FILE *out, const struct named_profile *named, row_list *rows,
			 bool on_terminal)
{
	if (!list_rows(named->durations, named->stacks.count, rows))
		return false;

	size_t shown = on_terminal ? MIN(rows->count, TERMINAL_ROWS) : rows->count;

	if (shown)
		write_heading(out, "stack", "STACK", on_terminal);
	for (size_t i = 0; i < shown; i++) {
		write_figures(out, &rows->items[i], on_terminal);
		write_stack(out, named, &named->stacks.items[rows->items[i].index], on_terminal);
	}
	table_write_omitted(out, rows->count, shown);
	return true;
}

bool duration_table_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;
	row_list rows = {0};
	bool written = !named->durations ||
		       (write_calls(out, rendering, &rows) &&
			(rendering->on_terminal || write_functions(out, named, &rows)) &&
			write_stacks(out, named, &rows, rendering->on_terminal));

	VEC_FREE(&rows);
	return written || error_no_memory(err);
}
