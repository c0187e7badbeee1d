#include "cli/top/terminal.h"

#include "util/basics.h"
#include "util/caller.h"
#include "util/scope.h"
#include "util/text.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <wchar.h>

/* Last, because it takes plain words such as `columns` and `lines` as macros. */
#include <term.h>
#undef columns

#define ESCAPE_DELAY_MS 50
#define LONGEST_TEXT 1024
#define DEFAULT_COLOUR (-1)

static SCREEN *screen;
/* What a signal handler needs to give the terminal back, since it may not call curses. */
static struct termios modes_before;
static char leaving_codes[256];

static void give_back_and_die(int signal_number)
{
	if (screen && write(STDOUT_FILENO, leaving_codes, strlen(leaving_codes)) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
	raise(signal_number);
}

/* The session turns SIGINT, SIGTERM and SIGHUP into an orderly end, and curses sees to Ctrl-Z. */
static void catch_fatal_signals(void)
{
	static const int fatal[] = {SIGQUIT, SIGILL,	SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
				    SIGSEGV, SIGUSR1,	SIGUSR2, SIGPIPE, SIGALRM, SIGXCPU,
				    SIGXFSZ, SIGVTALRM, SIGPROF, SIGSYS};
	struct sigaction action = {.sa_handler = give_back_and_die, .sa_flags = SA_RESETHAND};
	struct sigaction before;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
}

static int add_leaving_code(int byte)
{
	size_t used = strlen(leaving_codes);

	if (used + 1 < sizeof(leaving_codes))
		leaving_codes[used] = (char)byte;
	return byte;
}

static void prepare_for_signals(void)
{
	const char *codes[] = {exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (codes[i])
			tputs(codes[i], 1, add_leaving_code);
	catch_fatal_signals();
}

static void mix_inks(void)
{
	static const short colours[INK_COUNT] = {
		[INK_CORE] = COLOR_YELLOW, [INK_MODULE] = COLOR_BLUE,  [INK_BPF] = COLOR_MAGENTA,
		[INK_USER] = COLOR_GREEN,  [INK_INLINED] = COLOR_CYAN, [INK_WARNING] = COLOR_YELLOW,
		[INK_FAILURE] = COLOR_RED,
	};
	const char *no_colour = getenv("NO_COLOR");

	if ((no_colour && *no_colour) || !has_colors())
		return;
	start_color();
	use_default_colors();
	for (int ink = INK_PLAIN + 1; ink < INK_COUNT; ink++)
		init_pair((short)ink, colours[ink], DEFAULT_COLOUR);
}

bool terminal_check(struct error *err)
{
	WITH_CALLER_RIGHTS;
	const char *name = getenv("TERM");
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_usage(err, "top needs a terminal for its input and output; without "
					"one, run 'kprobe-prof -d 10 --format table'");

	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	bool can_draw = is_known && cursor_address;

	if (is_known)
		del_curterm(cur_term);
	return can_draw ||
	       error_set(err, "top cannot draw on a terminal of type '%s'; try TERM=xterm",
			 name ? name : "");
}

bool terminal_open(struct error *err)
{
	WITH_CALLER_RIGHTS;
	setlocale(LC_CTYPE, "");
	if (tcgetattr(STDIN_FILENO, &modes_before) != 0)
		return error_errno(err, "cannot read the terminal's settings");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return error_set(err, "cannot set up the terminal; try TERM=xterm");
	prepare_for_signals();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	mix_inks();
	return true;
}

void terminal_close(void)
{
	endwin();
	delscreen(TAKE(screen));
}

bool terminal_is_gone(void)
{
	struct pollfd input = {.fd = STDIN_FILENO};

	return poll(&input, 1, 0) > 0;
}

static bool has_unicode(void)
{
	return equals(nl_langinfo(CODESET), "UTF-8");
}

/* What the locale cannot show becomes '?'. */
static void widen(const char *text, wchar_t wide[LONGEST_TEXT])
{
	char printable[LONGEST_TEXT];
	size_t count = 0;

	snprintf(printable, sizeof(printable), "%s", text);
	text_make_printable(printable);
	for (const char *next = printable; *next; count++) {
		int length = mbtowc(&wide[count], next, strnlen(next, MB_CUR_MAX));

		if (length <= 0 || wcwidth(wide[count]) < 0)
			wide[count] = L'?';
		next += MAX(length, 1);
	}
	wide[count] = L'\0';
}

void terminal_write(const char *text, int columns, attr_t style)
{
	wchar_t wide[LONGEST_TEXT];
	int count = 0;

	columns = MIN(columns, COLS - getcurx(stdscr));
	if (columns <= 0)
		return;
	widen(text, wide);

	bool is_cut = wcswidth(wide, LONGEST_TEXT) > columns;

	for (int used = is_cut; wide[count] && used + wcwidth(wide[count]) <= columns; count++)
		used += wcwidth(wide[count]);
	attrset(style);
	addnwstr(wide, count);
	if (is_cut)
		addwstr(has_unicode() ? L"…" : L"~");
}

void terminal_write_bar(double percent, int columns, attr_t style)
{
	int halves = (int)(MIN(percent / 100, 1) * columns * 2);

	attrset(style);
	for (; halves >= 2; halves -= 2)
		addwstr(has_unicode() ? L"━" : L"=");
	if (halves)
		addwstr(has_unicode() ? L"╸" : L"-");
}

bool terminal_hide(struct hidden_streams *hidden, struct error *err)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	*hidden = (struct hidden_streams){{-1, -1, -1}};
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (!isatty(fd))
			continue;
		hidden->saved[fd] =
			nowhere < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (hidden->saved[fd] < 0 || dup2(nowhere, fd) < 0) {
			error_errno(err, "cannot point the command's streams at /dev/null");
			terminal_reveal(hidden);
			return false;
		}
	}
	return true;
}

void terminal_reveal(const struct hidden_streams *hidden)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (hidden->saved[fd] < 0)
			continue;
		dup2(hidden->saved[fd], fd);
		close(hidden->saved[fd]);
	}
}
