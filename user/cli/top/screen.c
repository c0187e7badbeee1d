/* Draws the header, the lists or the help, the latest warning, and the bottom line. */
#include "cli/top/state.h"
#include "cli/top/terminal.h"
#include "profile/description.h"
#include "util/basics.h"
#include "util/text.h"

#define MOST_WRAPPED_ROWS 3
#define ROWS_FOR_WRAPPING 16
#define FEWEST_ROWS 6
#define FEWEST_COLUMNS 30
#define FIRST_LIST_ROW 3
#define HELP_COLUMN 20
#define TEXT_BYTES 1200

struct key_help {
	const char *key, *action;
};

/* Gives the rows used. Lines break at spaces, and the last is cut. */
static int write_wrapped(int top, const char *text, attr_t style)
{
	int most = LINES >= ROWS_FOR_WRAPPING ? MOST_WRAPPED_ROWS : 1, rows = 0;
	size_t width = (size_t)COLS - 2;
	char line[TEXT_BYTES];

	while (*text) {
		size_t length = strlen(text);

		if (length > width && rows + 1 < most) {
			const char *space = memrchr(text, ' ', width + 1);

			length = space ? (size_t)(space - text) : width;
		}
		snprintf(line, sizeof(line), "%.*s", (int)length, text);
		move(top + rows++, 1);
		terminal_write(line, (int)width, style);
		text += length + (text[length] == ' ');
	}
	return rows;
}

static void draw_title(const struct top_state *top)
{
	const char *state = top->is_paused ? " PAUSED " : " LIVE ";
	int state_column = COLS - (int)strlen(state);

	attrset(A_NORMAL);
	mvhline(0, 0, ' ' | A_REVERSE, COLS);
	terminal_write(" kprobe-prof top  ", COLS, A_REVERSE | A_BOLD);
	terminal_write(top->description, state_column - getcurx(stdscr) - 1, A_REVERSE);
	move(0, state_column);
	terminal_write(state, COLS,
		       A_REVERSE | A_BOLD | COLOR_PAIR(top->is_paused ? INK_WARNING : INK_USER));
}

static int draw_accounts(const struct top_state *top, int row)
{
	const struct profile *profile = top->listing.profile;
	struct description description = profile_describe(profile);
	char text[TEXT_BYTES];

	snprintf(text, sizeof(text), "%s %.0f s: %s",
		 top->span == SPAN_WHOLE ? "Whole run," : "Last",
		 (double)profile->origin.duration_ns / NS_PER_SECOND,
		 *description.accounts ? description.accounts : "no events");
	return write_wrapped(row, text,
			     profile_lost_events(profile) ? COLOR_PAIR(INK_WARNING) : A_NORMAL);
}

static int draw_measure(const struct listing *listing, int row)
{
	const struct measure *measure = listing->part.measures.list.items;
	size_t count = listing->whole->measures.list.count;
	char text[TEXT_BYTES] = "";

	if (count > 1)
		TEXT_APPEND(text, "", "%s (%zu of %zu, e for the next):", measure->name,
			    listing->measure + 1, count);
	/* The accounts give a lone count. */
	if (count > 1 ||
	    (measure->total && (measure->cpu_ns || !unit_kind_of(measure->unit).is_tally)))
		TEXT_APPEND(text, " ", "%s", measure_total(measure).text);
	return write_wrapped(row, text, count > 1 ? A_BOLD : A_NORMAL);
}

static int draw_warning(const struct notices *notices, int row)
{
	char text[TEXT_BYTES], label[sizeof(" 18446744073709551615 (more at exit)")] = "";

	if (!notices->count)
		return 0;
	if (notices->count > 1)
		snprintf(label, sizeof(label), " %zu (more at exit)",
			 notices->count + notices->forgotten);
	snprintf(text, sizeof(text), "Warning%s: %s", label, notices->messages[notices->count - 1]);
	return write_wrapped(row, text, COLOR_PAIR(INK_WARNING));
}

static void draw_help(int top, int height)
{
	static const struct key_help keys[] = {
		{"Up Down j k", "choose a function (also PgUp, PgDn, Home, End)"},
		{"Tab Left Right", "move between functions, callers and callees"},
		{"Enter", "go to the caller or callee at the cursor"},
		{"/", "list only names and owners that contain a text"},
		{"t", "sort by total or by self"},
		{"b", "list functions, threads or modules"},
		{"e", "show the next event, where they do not add up"},
		{"w", "show the whole run, or the last seconds"},
		{"r", "forget what was counted so far"},
		{"p Space", "pause the screen; counting goes on"},
		{"s", "save as .html, .svg, .pb.gz, .folded or .txt"},
		{"Esc", "drop the filter, and follow the hottest function"},
		{"q", "quit"},
		{"Self", "share of events in the function itself"},
		{"Total", "the same, with all that it calls"},
		{"Callers, callees", "shares of the chosen function's total"},
	};

	for (int i = 0; i < MIN(height, (int)ARRAY_SIZE(keys)); i++) {
		move(top + i, 2);
		terminal_write(keys[i].key, HELP_COLUMN, A_BOLD);
		move(top + i, HELP_COLUMN);
		terminal_write(keys[i].action, COLS - HELP_COLUMN - 1, A_NORMAL);
	}
}

static void draw_keys(const struct top_state *top)
{
	const struct key_help keys[] = {
		{"q", "quit"},
		{"?", "help"},
		{"p", top->is_paused ? "resume" : "pause"},
		{"s", "save"},
		{"/", "filter"},
		{"b", row_kind_names[rows_after(top->listing.rows)]},
		{"t", top->listing.by_total ? "by self" : "by total"},
		{"w", top->span == SPAN_WHOLE ? "recent" : "whole run"},
		{"Tab", "calls"},
	};
	char key[sizeof(" Tab ")];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		int needed = snprintf(key, sizeof(key), " %s ", keys[i].key) +
			     (int)strlen(keys[i].action) + 1;

		if (getcurx(stdscr) + needed >= COLS)
			break;
		terminal_write(key, COLS, A_BOLD | COLOR_PAIR(INK_INLINED));
		terminal_write(keys[i].action, COLS, A_NORMAL);
		addch(' ');
	}
}

/* A text that is too long shows its end, where the typing is. */
static void draw_prompt(const char *label, const char *text)
{
	size_t room = (size_t)COLS - strlen(label) - 1, length = strlen(text);

	terminal_write(label, COLS, A_BOLD);
	terminal_write(text + length - MIN(length, room), COLS, A_NORMAL);
}

static void draw_bottom_line(const struct top_state *top)
{
	move(LINES - 1, 0);
	if (top->mode == MODE_FILTERING)
		draw_prompt(" Filter: ", top->listing.filter);
	else if (top->mode == MODE_SAVING)
		draw_prompt(" Save as: ", top->save_path);
	else if (top->mode == MODE_HELP)
		terminal_write(" Press any key", COLS, A_DIM);
	else
		draw_keys(top);
}

static void draw_parts(struct top_state *top)
{
	enum ink reply_ink = top->reply_is_failure ? INK_FAILURE : INK_USER;
	int row = 1;

	draw_title(top);
	row += draw_accounts(top, row);
	row += draw_measure(&top->listing, row);
	row += draw_warning(&top->notices, row);
	row += write_wrapped(row, top->reply, A_BOLD | COLOR_PAIR(reply_ink));
	/* A spare row, so that the lists do not jump when the header grows by one. */
	row = MAX(row, FIRST_LIST_ROW);
	if (top->mode == MODE_HELP)
		draw_help(row, LINES - 1 - row);
	else
		panes_draw(&top->listing, row, LINES - 1 - row);
	draw_bottom_line(top);
}

void screen_draw(struct top_state *top)
{
	erase();
	if (LINES < FEWEST_ROWS || COLS < FEWEST_COLUMNS)
		terminal_write("Window too small", COLS, A_NORMAL);
	else
		draw_parts(top);
	curs_set(top->mode == MODE_FILTERING || top->mode == MODE_SAVING);
	refresh();
}
