#include "util/vec.h"

#include "util/basics.h"

bool vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t larger = MAX(wanted, *capacity + *capacity / 2 + 4);
	void *block;

	/* memcpy, because `items` is the address of a pointer of some other type. */
	memcpy(&block, items, sizeof(block));
	block = reallocarray(block, larger, item_size);
	if (!block)
		return false;
	memcpy(items, &block, sizeof(block));
	*capacity = larger;
	return true;
}
