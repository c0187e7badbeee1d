/* A growable array of any type. All zeroes is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define VEC(type) \
	struct { \
		__typeof__(type) *items; \
		size_t count, capacity; \
	}

/* Makes room for `wanted` items in all. False means out of memory, and changes nothing. */
#define VEC_RESERVE(vec, wanted) \
	(((vec)->items && (wanted) <= (vec)->capacity) || \
	 vec_grow(&(vec)->items, &(vec)->capacity, wanted, sizeof(__typeof__(*(vec)->items))))

#define VEC_PUSH(vec, ...) \
	(VEC_RESERVE(vec, (vec)->count + 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))

/* `item` points at each element in turn. */
#define VEC_FOR_EACH(item, vec) \
	for (__typeof__ (&*(vec)->items)(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare) \
	((vec)->count > 1 \
		 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) \
		 : (void)0)

/* Binary search: how many items `is_before` holds for. They must all precede the others. */
#define VEC_COUNT_BEFORE(item, vec, is_before) \
	({ \
		size_t low_ = 0; \
		for (size_t high_ = (vec)->count; low_ < high_;) { \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			__typeof__ (&*(vec)->items)(item) = &(vec)->items[middle_]; \
			if (is_before) \
				low_ = middle_ + 1; \
			else \
				high_ = middle_; \
		} \
		low_; \
	})

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

typedef VEC(const char *) string_list;

bool vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
