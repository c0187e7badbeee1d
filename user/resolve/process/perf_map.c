#include "resolve/process/perf_map.h"

#include <ctype.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

struct perf_map {
	struct jit_code code;
	uint64_t bytes_fed;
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
		jit_code_clear(&map->code);
	free(map);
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
	uint64_t start, size;

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	if (starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, BLANKS);
	if (take_hex(&text, &start) && take_hex(&text, &size) && *text)
		jit_code_add(&map->code, start, size, text, map->bytes_fed);
}

void perf_map_feed(struct perf_map *map, const char *bytes, size_t size)
{
	while (size) {
		const char *newline = memchr(bytes, '\n', size);
		size_t length = newline ? (size_t)(newline - bytes) : size;
		size_t kept = MIN(length, PERF_MAP_MAX_LINE - map->line_length);

		memcpy(map->line + map->line_length, bytes, kept);
		map->line_length += kept;
		map->bytes_fed += length + (newline != NULL);
		if (!newline)
			return;
		parse_line(map, map->line, map->line_length);
		map->line_length = 0;
		bytes += length + 1;
		size -= length + 1;
	}
}

struct jit_code *perf_map_code(struct perf_map *map)
{
	return &map->code;
}

const char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t *offset)
{
	struct jit_match match = jit_code_find(&map->code, address, map->bytes_fed, map->bytes_fed);

	*offset = match.offset;
	return match.name;
}
