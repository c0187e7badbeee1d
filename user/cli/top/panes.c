/* Draws the lists. */
#include "cli/top/state.h"

#include "cli/top/terminal.h"
#include "formats/flame/palette.h"
#include "profile/description.h"
#include "util/basics.h"

#define SHARE_COLUMNS 9
#define BAR_COLUMNS 10
#define GAP 2
#define OWNER_COLUMNS 22
#define AMOUNT_COLUMNS 13
#define FIGURE_COLUMNS 8
#define HITS_COLUMNS 10
#define DURATION_COLUMNS (HITS_COLUMNS + DURATION_FIGURES * FIGURE_COLUMNS + 1)
/* The least room in which each optional part is drawn. */
#define COLUMNS_FOR_OWNER 60
#define COLUMNS_FOR_BAR 80
#define COLUMNS_FOR_DURATIONS 80
#define ROWS_FOR_CALLS 10
#define MOST_CALL_ROWS 12

struct area {
	int top, left, height, width;
};

typedef void row_drawer(const struct listing *listing, const struct function_total *row,
			struct area line, attr_t highlight);

/* The colour of its owner, unless the row is highlighted. */
static attr_t accent_of(const struct named_frame *frame, attr_t highlight)
{
	static const enum ink inks[FLAME_CLASS_COUNT] = {
		[FLAME_CORE] = INK_CORE,    [FLAME_MODULE] = INK_MODULE,
		[FLAME_BPF] = INK_BPF,	    [FLAME_USER] = INK_USER,
		[FLAME_JIT] = INK_USER,	    [FLAME_INLINED] = INK_INLINED,
		[FLAME_LOST] = INK_FAILURE,
	};

	return highlight ? highlight : COLOR_PAIR(inks[flame_class_of(frame)]);
}

static const char *owner_of(const struct named_frame *frame)
{
	if (frame->is_syscall)
		return "(system call)";
	return frame->role == ROLE_LABEL ? "(thread)" : frame->owner;
}

static void write_share(uint64_t part, uint64_t whole, attr_t style)
{
	char text[SHARE_COLUMNS + 1];

	snprintf(text, sizeof(text), "%*.2f%%", SHARE_COLUMNS - 2, percent_of(part, whole));
	terminal_write(text, SHARE_COLUMNS, style | (part ? 0 : A_DIM));
}

/* Where each part of a function's row starts. One that has no room starts where the next does. */
struct columns {
	int bar, durations, amount, name, owner;
};

static struct columns columns_for(const struct listing *listing, int width)
{
	int durations = listing->durations && rows_are_frames(listing->rows) &&
					width >= COLUMNS_FOR_DURATIONS
				? DURATION_COLUMNS
				: 0;
	int rest = width - durations;
	struct columns at = {.bar = 2 * SHARE_COLUMNS + 1};

	at.durations = at.bar + (rest >= COLUMNS_FOR_BAR ? BAR_COLUMNS + 1 : 0);
	at.amount = at.durations + durations;
	at.name = at.amount + (rows_are_frames(listing->rows) ? 0 : AMOUNT_COLUMNS);
	at.owner = width - (rest >= COLUMNS_FOR_OWNER && rows_are_frames(listing->rows)
				    ? MIN(OWNER_COLUMNS, rest / 5)
				    : 0);
	return at;
}

static void write_cell(const char *text, int width, attr_t style)
{
	char cell[sizeof(struct amount_text) + 1];

	snprintf(cell, sizeof(cell), "%*s ", width - 1, text);
	terminal_write(cell, (int)sizeof(cell), style);
}

static void write_durations(const struct durations *durations, attr_t style)
{
	struct duration_summary summary = durations_summarise(durations);

	write_cell(grouped(summary.hits).text, HITS_COLUMNS, style | (summary.hits ? 0 : A_DIM));
	for (enum duration_figure figure = 0; summary.hits && figure < DURATION_FIGURES; figure++)
		write_cell(duration_scaled(summary.ns[figure]).text, FIGURE_COLUMNS, style);
}

static void write_duration_headings(void)
{
	static const char *const headings[DURATION_FIGURES] = {"Mean", "p50", "p99", "Max"};

	write_cell("Hits", HITS_COLUMNS, A_BOLD);
	for (enum duration_figure figure = 0; figure < DURATION_FIGURES; figure++)
		write_cell(headings[figure], FIGURE_COLUMNS, A_BOLD);
}

static void draw_function(const struct listing *listing, const struct function_total *row,
			  struct area line, attr_t highlight)
{
	const struct named_frame *frame = &listing->part.frames.items[row->frame];
	const struct function_total *first = listing->panes[PANE_FUNCTIONS].rows.items;
	struct columns at = columns_for(listing, line.width);
	double of_first = listing->by_total ? percent_of(row->total, first->total)
					    : percent_of(row->self, first->self);

	write_share(row->self, listing->part.total, highlight);
	if (move(line.top, SHARE_COLUMNS) == OK)
		write_share(row->total, listing->part.total, highlight);
	if (at.bar < at.durations && move(line.top, at.bar) == OK)
		terminal_write_bar(of_first, BAR_COLUMNS, accent_of(frame, highlight));
	if (at.durations < at.amount && move(line.top, at.durations) == OK)
		write_durations(&listing->durations[row->frame], highlight);
	if (at.amount < at.name && move(line.top, at.amount) == OK)
		write_cell(amount_short(row->self, listing->part.unit).text, AMOUNT_COLUMNS - 1,
			   highlight);
	if (move(line.top, at.name) == OK)
		terminal_write(row_name(frame, listing->rows), at.owner - at.name - 1, highlight);
	if (move(line.top, at.owner) == OK)
		terminal_write(owner_of(frame), line.width, accent_of(frame, highlight));
}

static void draw_call(const struct listing *listing, const struct function_total *row,
		      struct area line, attr_t highlight)
{
	const struct named_frame *frame = &listing->part.frames.items[row->frame];
	const struct function_total *chosen = pane_selected(&listing->panes[PANE_FUNCTIONS]);
	int right = line.left + line.width;

	write_share(row->total, rows_are_frames(listing->rows) ? chosen->total : chosen->self,
		    highlight);
	if (move(line.top, line.left + SHARE_COLUMNS + 1) != OK)
		return;
	terminal_write(frame->name, line.width - SHARE_COLUMNS - GAP, highlight);

	int owner = right - 1 - (int)strlen(owner_of(frame));

	if (owner >= getcurx(stdscr) + GAP && move(line.top, owner) == OK)
		terminal_write(owner_of(frame), right - owner, accent_of(frame, highlight));
}

static void draw_rows(struct listing *listing, enum pane_id id, struct area area, row_drawer *draw)
{
	struct pane *pane = &listing->panes[id];
	size_t height = (size_t)MAX(area.height, 1);
	attr_t cursor = id == listing->active ? A_REVERSE : id == PANE_FUNCTIONS ? A_BOLD : 0;

	pane->first_shown = MIN(pane->first_shown, MAX(pane->rows.count, height) - height);
	pane->first_shown = MIN(pane->first_shown, pane->cursor);
	pane->first_shown = MAX(pane->first_shown + height, pane->cursor + 1) - height;

	for (int i = 0; i < area.height && pane->first_shown + i < pane->rows.count; i++) {
		size_t index = pane->first_shown + i;
		attr_t highlight = index == pane->cursor ? cursor : A_NORMAL;

		attrset(A_NORMAL);
		mvhline(area.top + i, area.left, ' ' | highlight, area.width);
		draw(listing, &pane->rows.items[index],
		     (struct area){area.top + i, area.left, 1, area.width}, highlight);
	}
}

static void write_heading(int row, int column, const char *text, bool is_sort_key)
{
	if (move(row, column) == OK)
		terminal_write(text, COLS, A_BOLD | (is_sort_key ? A_UNDERLINE : 0));
}

static void draw_functions(struct listing *listing, struct area area)
{
	static const char *const headings[ROW_KINDS] = {"Function", "Thread", "Module", "Line",
							"Offset"};
	const int share_end = SHARE_COLUMNS - 1;
	struct columns at = columns_for(listing, area.width);

	write_heading(area.top, share_end - (int)strlen("Self"), "Self", !listing->by_total);
	write_heading(area.top, SHARE_COLUMNS + share_end - (int)strlen("Total"), "Total",
		      listing->by_total);
	if (at.durations < at.amount && move(area.top, at.durations) == OK)
		write_duration_headings();
	if (at.amount < at.name && move(area.top, at.amount) == OK)
		write_cell("Amount", AMOUNT_COLUMNS - 1, A_BOLD);
	write_heading(area.top, at.name, headings[listing->rows], false);
	if (listing->filter[0]) {
		terminal_write(" matching ", COLS, A_NORMAL);
		terminal_write(listing->filter, COLS, A_BOLD | COLOR_PAIR(INK_WARNING));
	}
	write_heading(area.top, at.owner, "Owner", false);
	area.top++;
	area.height--;
	if (!listing->panes[PANE_FUNCTIONS].rows.count && area.height > 0 &&
	    move(area.top, at.name) == OK)
		terminal_write(listing->part.total ? "No function matches" : "No events yet", COLS,
			       A_DIM);
	draw_rows(listing, PANE_FUNCTIONS, area, draw_function);
}

static void draw_calls(struct listing *listing, enum pane_id id, struct area area)
{
	const struct function_total *chosen = pane_selected(&listing->panes[PANE_FUNCTIONS]);
	const char *title = id == PANE_CALLERS ? " Callers of " : " Callees of ";

	if (!rows_are_frames(listing->rows))
		title = " Functions of ";
	attrset(A_DIM);
	mvhline(area.top, area.left, ACS_HLINE, area.width);
	if (!chosen)
		return;
	move(area.top, area.left + 1);
	terminal_write(title, area.width - GAP, id == listing->active ? A_BOLD : A_NORMAL);
	terminal_write(row_name(&listing->part.frames.items[chosen->frame], listing->rows),
		       area.width - (int)strlen(title) - GAP - 1, A_BOLD);
	addch(' ');
	area.top++;
	area.height--;
	if (!listing->panes[id].rows.count && move(area.top, area.left + GAP) == OK)
		terminal_write("none", area.width - GAP, id == listing->active ? A_REVERSE : A_DIM);
	draw_rows(listing, id, area, draw_call);
}

void panes_draw(struct listing *listing, int top, int height)
{
	int calls = height >= ROWS_FOR_CALLS ? MIN(height / 3 + 1, MOST_CALL_ROWS) : 0;
	int split = top + height - calls, half = COLS / 2;

	if (!calls)
		listing->active = PANE_FUNCTIONS;
	draw_functions(listing, (struct area){top, 0, height - calls, COLS});
	if (!calls)
		return;
	if (!rows_are_frames(listing->rows)) {
		draw_calls(listing, PANE_CALLEES, (struct area){split, 0, calls, COLS});
		return;
	}
	draw_calls(listing, PANE_CALLERS, (struct area){split, 0, calls, half});
	draw_calls(listing, PANE_CALLEES, (struct area){split, half + 1, calls, COLS - half - 1});
	attrset(A_DIM);
	mvaddch(split, half, ACS_TTEE);
	mvvline(split + 1, half, ACS_VLINE, calls - 1);
}
