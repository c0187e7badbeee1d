/* Numbers for page/letters.js: five bits a letter, lowest first, in '?' to '~', so never markup. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define DIGIT_BITS 5
#define DIGIT_BASE (1U << DIGIT_BITS)
#define FIRST_DIGIT '?'

static inline void write_letters(FILE *out, uint64_t number)
{
	for (; number >= DIGIT_BASE; number >>= DIGIT_BITS)
		putc_unlocked((int)(FIRST_DIGIT + DIGIT_BASE + number % DIGIT_BASE), out);
	putc_unlocked((int)(FIRST_DIGIT + number), out);
}
