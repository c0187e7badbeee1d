/* perf-PID.map and /proc/PID/maps. */
#include "unit.h"

#include "resolve/process/perf_map.h"
#include "resolve/process/proc_maps.h"

#include <sys/sysmacros.h>

static void feed(struct perf_map *map, const char *text)
{
	perf_map_feed(map, text, strlen(text));
}

static const char *name_at(const struct perf_map *map, uint64_t address)
{
	uint64_t offset;
	const char *name = perf_map_find(map, address, &offset);

	return name ? name : "-";
}

TEST(a_symbol_covers_exactly_its_range)
{
	AUTO(perf_map_free) struct perf_map *map = perf_map_new();

	feed(map, "100 10 JS:*f a.js:1\n0xfffffffffffffff0 0x10 top\n");
	assert_string_equal(name_at(map, 0xff), "-");
	assert_string_equal(name_at(map, 0x100), "JS:*f a.js:1");
	assert_string_equal(name_at(map, 0x10f), "JS:*f a.js:1");
	assert_string_equal(name_at(map, 0x110), "-");
	assert_string_equal(name_at(map, UINT64_MAX), "top");
}

TEST(a_later_symbol_displaces_the_whole_of_earlier_ones)
{
	AUTO(perf_map_free) struct perf_map *map = perf_map_new();

	feed(map, "100 10 a\n110 10 b\n120 10 c\n108 10 d\n");
	assert_string_equal(name_at(map, 0x100), "-");
	assert_string_equal(name_at(map, 0x110), "d");
	assert_string_equal(name_at(map, 0x11f), "-");
	assert_string_equal(name_at(map, 0x120), "c");
}

TEST(a_line_counts_once_it_is_whole)
{
	AUTO(perf_map_free) struct perf_map *map = perf_map_new();

	feed(map, "100 10 fir");
	assert_string_equal(name_at(map, 0x100), "-");
	feed(map, "st\n");
	assert_string_equal(name_at(map, 0x100), "first");
}

TEST(untidy_lines_are_read_and_bad_ones_skipped)
{
	AUTO(perf_map_free) struct perf_map *map = perf_map_new();

	feed(map, "\xef\xbb\xbf"
		  "100\t1F\tkept \r\n\r\na title\n100 0 empty\n100 10\n100 -1 negative\n"
		  "100 ffffffffffffffff wraps\n100 fffffffffffffffff too long\n");
	assert_string_equal(name_at(map, 0x11e), "kept");
}

TEST(a_long_line_is_cut)
{
	AUTO(perf_map_free) struct perf_map *map = perf_map_new();

	feed(map, "100 10 ");
	for (size_t i = 0; i < PERF_MAP_MAX_LINE; i++)
		feed(map, "xx");
	feed(map, "\n200 10 next\n");
	assert_int_equal(strlen(name_at(map, 0x100)), PERF_MAP_MAX_LINE - strlen("100 10 "));
	assert_string_equal(name_at(map, 0x200), "next");
}

TEST(maps_lines)
{
	struct reported_mapping mapping;

	assert_true(proc_maps_parse_line("7f00-8f00 r-xp 00026000 fe:1a 42    /a b (deleted)",
					 &mapping));
	assert_int_equal(mapping.start, 0x7f00);
	assert_int_equal(mapping.end, 0x8f00);
	assert_int_equal(mapping.file_offset, 0x26000);
	assert_int_equal(mapping.device, makedev(0xfe, 0x1a));
	assert_int_equal(mapping.inode, 42);
	assert_string_equal(mapping.path, "/a b (deleted)");
	assert_true(proc_maps_parse_line("1000-2000 rwxp 00000000 00:00 0", &mapping));
	assert_string_equal(mapping.path, "");
	assert_false(proc_maps_parse_line("1000-2000 rw-p 00000000 00:00 0 [heap]", &mapping));
	assert_false(proc_maps_parse_line("1000-2000 r-x", &mapping));
	assert_false(proc_maps_parse_line("", &mapping));
}

RUN_TESTS(cmocka_unit_test(a_symbol_covers_exactly_its_range),
	  cmocka_unit_test(a_later_symbol_displaces_the_whole_of_earlier_ones),
	  cmocka_unit_test(a_line_counts_once_it_is_whole),
	  cmocka_unit_test(untidy_lines_are_read_and_bad_ones_skipped),
	  cmocka_unit_test(a_long_line_is_cut), cmocka_unit_test(maps_lines))
