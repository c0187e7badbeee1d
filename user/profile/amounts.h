/* Numbers as people read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UNIT_HITS "hits"
#define UNIT_SIZE 80

struct grouped_number {
	char text[sizeof("18,446,744,073,709,551,615")];
};

/* With commas between the thousands, whatever the locale. */
struct grouped_number grouped(uint64_t number);

enum unit_scale {
	SCALE_PLAIN,
	SCALE_TIME,
	SCALE_BYTES,
};

struct unit_kind {
	enum unit_scale scale;
	uint64_t ns; /* of one, if it is a time */
	bool is_tally; /* it counts occurrences, so it means something else for each event */
	char one[UNIT_SIZE], many[UNIT_SIZE]; /* what follows a plain number; printable */
};

/* `unit` is an event's, or UNIT_HITS. */
struct unit_kind unit_kind_of(const char *unit);

struct amount_text {
	char text[sizeof(struct grouped_number) + UNIT_SIZE];
};

/* "1 sample", "6,560 events", "55,800,000 microseconds" */
struct amount_text amount_exact(uint64_t value, const char *unit);
/* The same, but "55.8 s" and "202 MiB". */
struct amount_text amount_scaled(uint64_t value, const char *unit);
/* The same without the word after a plain number, for a column. */
struct amount_text amount_short(uint64_t value, const char *unit);
