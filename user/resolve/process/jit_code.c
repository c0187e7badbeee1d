#include "resolve/process/jit_code.h"

/* The map's node, and malloc's own share of it and of the function. */
#define FUNCTION_OVERHEAD 128
#define SMALLEST_SWEEP MIB

struct jit_function {
	bool has_replaced;
	char name[];
};

void jit_code_clear(struct jit_code *code)
{
	segment_map_clear(&code->map, free);
	*code = (struct jit_code){0};
}

static size_t memory_for(const char *name)
{
	return sizeof(struct jit_function) + strlen(name) + 1 + FUNCTION_OVERHEAD;
}

static bool note_end(const struct claim *claim, const void *context)
{
	struct jit_code *code = *(struct jit_code *const *)context;
	size_t bytes = memory_for(((const struct jit_function *)claim->payload)->name);

	if (claim->died == SEGMENT_FOREVER) {
		code->live_bytes -= bytes;
		code->dead_bytes += bytes;
	}
	return true;
}

void jit_code_remove(struct jit_code *code, uint64_t start, uint64_t size, uint64_t time)
{
	size_t allowed = code->keeps_history ? JIT_CODE_MAX_HISTORY
					     : MAX(SMALLEST_SWEEP, code->live_bytes / 8);

	segment_map_end(&code->map, start, add_saturating(start, size), time, note_end, &code);
	if (code->dead_bytes > allowed) {
		segment_map_forget(&code->map, SEGMENT_FOREVER - 1, free);
		code->dead_bytes = 0;
	}
}

void jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t time)
{
	size_t live_bytes = code->live_bytes, length = strlen(name);

	if (!size || size - 1 > UINT64_MAX - start)
		return;
	jit_code_remove(code, start, size, time);
	if (!length || code->live_bytes + memory_for(name) > JIT_CODE_MAX_MEMORY)
		return;

	struct jit_function *function = malloc(sizeof(*function) + length + 1);
	struct claim claim = {
		start,	 add_saturating(start, size), time, SEGMENT_FOREVER, code->map.added,
		function};

	if (!function)
		return;
	function->has_replaced = code->live_bytes < live_bytes;
	memcpy(function->name, name, length + 1);
	if (segment_map_add(&code->map, &claim))
		code->live_bytes += memory_for(name);
	else
		free(function);
}

struct jit_match jit_code_find(const struct jit_code *code, uint64_t address, uint64_t first,
			       uint64_t last)
{
	/* A claim cannot cover the very last byte, so the one before stands in for it. */
	uint64_t byte = MIN(address, UINT64_MAX - 1);
	struct claim_match match = segment_map_find(&code->map, byte, first, last);
	const struct claim *claim = match.ambiguous
					    ? segment_map_find(&code->map, byte, last, last).claim
					    : match.claim;
	const struct jit_function *function = claim ? claim->payload : NULL;

	if (!function || (match.ambiguous && (function->has_replaced || claim->born <= first)))
		return (struct jit_match){.is_replaced = match.ambiguous};

	/* One that came and went in between may have been ended by a neighbour. */
	struct claim_match before =
		match.ambiguous ? segment_map_find(&code->map, byte, first, claim->born - 1)
				: (struct claim_match){0};

	if (before.claim || before.ambiguous)
		return (struct jit_match){.is_replaced = true};
	return (struct jit_match){function->name, address - claim->start, match.ambiguous};
}

bool jit_code_knows(const struct jit_code *code, uint64_t address)
{
	struct claim_match match = segment_map_find(&code->map, address, 0, SEGMENT_FOREVER - 1);

	return match.claim || match.ambiguous;
}
