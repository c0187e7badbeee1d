/* Numbers for page/letters.js: five bits a letter, lowest first, in '?' to '~', so never markup. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define DIGIT_BITS 5
#define DIGIT_BASE (1U << DIGIT_BITS)
#define FIRST_DIGIT '?'

/* Gives the number of letters. With `out` NULL, only counts them. */
static inline size_t write_letters(FILE *out, uint64_t number)
{
	size_t count = 1;

	for (; number >= DIGIT_BASE; number >>= DIGIT_BITS, count++)
		if (out)
			putc_unlocked((int)(FIRST_DIGIT + DIGIT_BASE + number % DIGIT_BASE), out);
	if (out)
		putc_unlocked((int)(FIRST_DIGIT + number), out);
	return count;
}
