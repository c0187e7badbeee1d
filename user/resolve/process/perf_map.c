#include "resolve/process/perf_map.h"

#include <ctype.h>
#include <search.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
/* A tree node, and malloc's own share of it and of the symbol. */
#define SYMBOL_OVERHEAD 48

struct jit_symbol {
	uint64_t first, last;
	char name[];
};

struct perf_map {
	void *symbols; /* a tsearch() tree of ranges that do not overlap */
	size_t memory;
	size_t line_length;
	char line[PERF_MAP_MAX_LINE + 1];
};

struct perf_map *perf_map_new(void)
{
	return calloc(1, sizeof(struct perf_map));
}

void perf_map_free(struct perf_map *map)
{
	if (map)
		tdestroy(map->symbols, free);
	free(map);
}

/* Ranges that overlap are equal. */
static int by_range(const void *left, const void *right)
{
	const struct jit_symbol *a = left, *b = right;

	return a->last < b->first ? -1 : a->first > b->last;
}

static size_t memory_for(const char *name)
{
	return sizeof(struct jit_symbol) + strlen(name) + 1 + SYMBOL_OVERHEAD;
}

static void remove_overlapping(struct perf_map *map, const struct jit_symbol *range)
{
	for (struct jit_symbol **found; (found = tfind(range, &map->symbols, by_range));) {
		struct jit_symbol *old = *found;

		tdelete(old, &map->symbols, by_range);
		map->memory -= memory_for(old->name);
		free(old);
	}
}

static void add_symbol(struct perf_map *map, const struct jit_symbol *range, const char *name)
{
	size_t size = strlen(name) + 1;

	remove_overlapping(map, range);
	if (map->memory + memory_for(name) > PERF_MAP_MAX_MEMORY)
		return;

	struct jit_symbol *symbol = malloc(sizeof(*symbol) + size);

	if (!symbol)
		return;
	*symbol = *range;
	memcpy(symbol->name, name, size);
	if (tsearch(symbol, &map->symbols, by_range))
		map->memory += memory_for(name);
	else
		free(symbol);
}

/* Moves past the number and the blanks after it. */
static bool take_hex(char **text, uint64_t *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, BLANKS);

	*text += blanks;
	return !errno && blanks;
}

static void parse_line(struct perf_map *map, char *text, size_t length)
{
	struct jit_symbol range;
	uint64_t size;

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	if (starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, BLANKS);
	if (take_hex(&text, &range.first) && take_hex(&text, &size) && size && *text &&
	    !__builtin_add_overflow(range.first, size - 1, &range.last))
		add_symbol(map, &range, text);
}

void perf_map_feed(struct perf_map *map, const char *bytes, size_t size)
{
	while (size) {
		const char *newline = memchr(bytes, '\n', size);
		size_t length = newline ? (size_t)(newline - bytes) : size;
		size_t kept = MIN(length, PERF_MAP_MAX_LINE - map->line_length);

		memcpy(map->line + map->line_length, bytes, kept);
		map->line_length += kept;
		if (!newline)
			return;
		parse_line(map, map->line, map->line_length);
		map->line_length = 0;
		bytes += length + 1;
		size -= length + 1;
	}
}

const char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t *offset)
{
	struct jit_symbol **found =
		tfind(&(struct jit_symbol){address, address}, &map->symbols, by_range);

	if (!found)
		return NULL;
	*offset = address - (*found)->first;
	return (*found)->name;
}
