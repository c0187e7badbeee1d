/*
 * Finds the places in code that one line of a kernel log names. It goes by the words next to each,
 * never by the column, so any prefix may stand before the kernel's own text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A stack dump has four on a line. Any past these are left alone. */
#define LOG_PLACES_PER_LINE 16

/* A part of the line. */
struct log_text {
	const char *start;
	size_t length;
};

enum place_role {
	PLACE_VALUE, /* any number, such as a register's: it may or may not point at code */
	PLACE_FRAME, /* in a trace: a return address, unless the frames before it say otherwise */
	PLACE_RETURN, /* the link register */
	PLACE_EXACT, /* the instruction pointer */
};

/* An address, or FUNCTION+0xOFFSET/0xSIZE [MODULE], or the first followed by the second. */
struct log_place {
	enum place_role role;
	bool is_guess; /* after a '?': the kernel found it on the stack, but not by unwinding */
	struct log_text text; /* the address, or else the function and offset */
	uint64_t address; /* or 0 */
	struct log_text function, module, build_id; /* each may be empty */
	uint64_t offset, size;
};

struct log_line {
	struct log_place places[LOG_PLACES_PER_LINE];
	size_t count;
	bool ends_in_place;
	bool introduces_frames; /* as "Call Trace:" and "<IRQ>" do */
	/* From "Kernel Offset:", which a panic prints. `link_base` is 0 if it is "disabled". */
	bool has_offset;
	uint64_t kernel_offset, link_base;
};

/* `text` may hold NULs, and has one after its end. */
void log_line_parse(const char *text, size_t length, struct log_line *line);
bool log_line_starts_boot(const char *text, size_t length);
