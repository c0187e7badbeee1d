/* The size of a slab cache's objects, with their padding. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kmem_cache {
	unsigned int size;
};

#pragma clang attribute pop
