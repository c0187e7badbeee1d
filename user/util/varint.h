/* Numbers in seven bits a byte, lowest first, as in protobuf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Moves `*at` past it. False if it does not end before `end`, or is too long. */
static inline bool read_varint(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
	*number = 0;
	for (unsigned shift = 0; *at != end && shift < 64; shift += 7) {
		uint8_t byte = *(*at)++;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* Gives the byte after it. */
static inline uint8_t *write_varint(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (uint8_t)number | 0x80;
	*at++ = (uint8_t)number;
	return at;
}
