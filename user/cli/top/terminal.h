/* The terminal, borrowed through curses and given back however the process ends. */
#pragma once

#include "util/error.h"

#include <curses.h>

enum ink {
	INK_PLAIN,
	INK_CORE,
	INK_MODULE,
	INK_BPF,
	INK_USER,
	INK_INLINED,
	INK_WARNING,
	INK_FAILURE,
	INK_COUNT,
};

/* Finds, before any work is done, that there is no terminal or that it cannot hold a screen. */
bool terminal_check(struct error *err);
bool terminal_open(struct error *err);
void terminal_close(void);
bool terminal_is_gone(void);

/* Writes untrusted text at the cursor, in at most `columns`, and marks it if it is cut. */
void terminal_write(const char *text, int columns, attr_t style);
/* Fills that part of `columns` from the cursor. */
void terminal_write_bar(double percent, int columns, attr_t style);

/*
 * Between these two, each standard stream that was a terminal is /dev/null, so that a command
 * started meanwhile neither takes our keys nor writes over the screen.
 */
struct hidden_streams {
	int saved[3];
};

bool terminal_hide(struct hidden_streams *hidden, struct error *err);
void terminal_reveal(const struct hidden_streams *hidden);
