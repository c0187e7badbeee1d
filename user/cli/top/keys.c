/* What the keys do. */
#include "cli/diagnostics.h"
#include "cli/top/state.h"
#include "cli/top/terminal.h"
#include "formats/format.h"
#include "util/basics.h"

#define CONTROL(letter) ((letter) - 'A' + 1)
#define ESCAPE '\033'
#define DELETE '\177'
#define SAVE_NAME_FORMAT "kprobe-prof-%Y%m%d-%H%M%S.html"

static bool is_enter(int key)
{
	return key == '\n' || key == KEY_ENTER;
}

static bool continues_letter(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

static void edit(char *text, size_t size, int key)
{
	size_t length = strlen(text);

	if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H')) {
		while (length && continues_letter(text[--length]))
			continue;
	} else if (key == CONTROL('U') || key == ESCAPE) {
		length = 0;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < size) {
		text[length++] = (char)key;
	}
	text[length] = '\0';
}

static bool write_shown(const struct top_state *top, struct error *err)
{
	const char *path = top->save_path;
	struct output_options outputs = {.paths = {&path, 1}, .naming = top->outputs.naming};
	const struct format *format;

	if (!format_choose(NULL, path, &format, err))
		return false;
	/* A table gets the rows that are on the screen. */
	outputs.naming.rows = format == &formats[FORMAT_TABLE] ? top->listing.rows : ROWS_FUNCTION;
	if (equals(path, "-"))
		return error_set(err, "standard output is this screen; give a file's name");
	return outputs_check(&outputs, err) &&
	       outputs_write(&outputs, (struct delivery){top->listing.profile}, &stderr_messages,
			     err);
}

static void save(struct top_state *top)
{
	struct error err;

	top->reply_is_failure = !write_shown(top, &err);
	/* After a failure the prompt stays, so that the name can be put right. */
	if (top->reply_is_failure) {
		snprintf(top->reply, sizeof(top->reply), "%s", err.message);
	} else {
		snprintf(top->reply, sizeof(top->reply), "Saved %.*s", NAME_MAX, top->save_path);
		top->mode = MODE_BROWSING;
	}
}

static void ask_where_to_save(struct top_state *top)
{
	time_t now = time(NULL);
	struct tm local;

	top->mode = MODE_SAVING;
	if (!localtime_r(&now, &local) ||
	    !strftime(top->save_path, sizeof(top->save_path), SAVE_NAME_FORMAT, &local))
		top->save_path[0] = '\0';
}

static void type_path(struct top_state *top, int key)
{
	edit(top->save_path, sizeof(top->save_path), key);
	if (is_enter(key) && top->save_path[0])
		save(top);
	else if (is_enter(key) || key == ESCAPE)
		top->mode = MODE_BROWSING;
}

static bool type_filter(struct top_state *top, int key, struct error *err)
{
	edit(top->listing.filter, sizeof(top->listing.filter), key);
	if (is_enter(key) || key == ESCAPE)
		top->mode = MODE_BROWSING;
	return listing_rearrange(&top->listing, err);
}

static void switch_pane(struct listing *listing, int steps)
{
	do
		listing->active = (listing->active + steps) % PANE_COUNT;
	while (listing->active == PANE_CALLERS && !rows_are_frames(listing->rows));
	listing->has_chosen = true;
}

/* How far the key moves a cursor down, or 0. */
static long rows_moved(int key)
{
	const struct {
		int key, letter;
		long rows;
	} moves[] = {
		{KEY_UP, 'k', -1},
		{KEY_DOWN, 'j', 1},
		{KEY_PPAGE, CONTROL('B'), -LINES / 2},
		{KEY_NPAGE, CONTROL('F'), LINES / 2},
		{KEY_HOME, 'g', -INT32_MAX},
		{KEY_END, 'G', INT32_MAX},
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (key == moves[i].key || key == moves[i].letter)
			return moves[i].rows;
	return 0;
}

static bool navigate(struct listing *listing, int key, struct error *err)
{
	switch (key) {
	case '\t':
	case KEY_RIGHT:
		switch_pane(listing, 1);
		return true;
	case KEY_BTAB:
	case KEY_LEFT:
		switch_pane(listing, PANE_COUNT - 1);
		return true;
	case 't':
		listing->by_total = !listing->by_total;
		return listing_rearrange(listing, err);
	case 'b':
		return listing_next_rows(listing, err);
	case 'e':
		return listing_next_measure(listing, err);
	case ESCAPE:
		listing->active = PANE_FUNCTIONS;
		listing->has_chosen = false;
		listing->filter[0] = '\0';
		return listing_rearrange(listing, err);
	default:
		if (is_enter(key) && listing->active != PANE_FUNCTIONS)
			return listing_follow(listing, err);
		return !rows_moved(key) || listing_move(listing, rows_moved(key), err);
	}
}

static bool browse(struct top_state *top, int key, struct error *err)
{
	switch (key) {
	case 'q':
		top->mode = MODE_QUITTING;
		return true;
	case '?':
	case 'h':
		top->mode = MODE_HELP;
		return true;
	case '/':
		top->mode = MODE_FILTERING;
		top->listing.active = PANE_FUNCTIONS;
		return true;
	case 's':
		ask_where_to_save(top);
		return true;
	case 'p':
	case ' ':
		top->is_paused = !top->is_paused;
		return top->is_paused || top_state_update(top, err);
	case 'w':
		top->span = top->span == SPAN_WHOLE ? SPAN_RECENT : SPAN_WHOLE;
		return top_state_update(top, err);
	case 'r':
		history_clear(&top->history);
		return top_state_update(top, err);
	default:
		return navigate(&top->listing, key, err);
	}
}

static bool handle(struct top_state *top, int key, struct error *err)
{
	top->reply[0] = '\0';
	if (key == CONTROL('L'))
		clearok(stdscr, true);
	else if (top->mode == MODE_BROWSING)
		return browse(top, key, err);
	else if (top->mode == MODE_FILTERING)
		return type_filter(top, key, err);
	else if (top->mode == MODE_SAVING)
		type_path(top, key);
	else
		top->mode = MODE_BROWSING;
	return true;
}

bool keys_handle(struct top_state *top, struct error *err)
{
	for (int key; top->mode != MODE_QUITTING && (key = getch()) != ERR;)
		if (key != KEY_RESIZE && !handle(top, key, err))
			return false;
	return true;
}
