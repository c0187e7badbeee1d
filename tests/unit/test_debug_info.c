#include "unit.h"

#include "damaged_elf.h"
#include "resolve/dwarf/debug_cache.h"

#include <fcntl.h>

static const struct debug_wanted any_user_file = {DEBUG_FILE_USER, ""};

static struct debug_info *open_self(void)
{
	struct debug_info *info =
		debug_info_open(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), &any_user_file);

	assert_non_null(info);
	return info;
}

TEST(a_function_is_found_by_its_symbol)
{
	AUTO(debug_info_free) struct debug_info *info = open_self();
	source_frames frames = {0};
	uint64_t start = 0;

	assert_true(debug_info_function_start(info, __func__, 0, &start));
	assert_true(debug_info_find(info, start, &frames));
	assert_int_equal(frames.count, 1);
	assert_string_equal(frames.items->function, __func__);
	assert_contains(frames.items->file, "test_debug_info.c");
	VEC_FREE(&frames);
}

/* libdw would read past their end. */
TEST(strings_without_an_end_are_refused)
{
	static const char *const sections[] = {".debug_str", ".debug_line_str"};

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct damaged_elf file = damaged_elf_new(sections[i]);

		damaged_elf_put(&file, file.section.sh_offset + file.section.sh_size - 1, 'x');
		assert_null(debug_info_open(file.fd, &any_user_file));
	}
}

TEST(the_cache_keeps_what_is_used_and_drops_what_is_idle)
{
	struct debug_cache cache = {0};
	struct debug_info *used = open_self(), *found;

	assert_true(debug_cache_add(&cache, "used", used));
	assert_true(debug_cache_add(&cache, "idle", open_self()));
	for (int i = 0; i <= DEBUG_CACHE_MAX_IDLE_ROUNDS; i++) {
		assert_int_equal(cache.entries.count, 2);
		assert_true(debug_cache_find(&cache, "used", &found));
		assert_ptr_equal(found, used);
		debug_cache_end_round(&cache);
	}
	assert_false(debug_cache_find(&cache, "idle", &found));
	debug_cache_clear(&cache);
	assert_int_equal(cache.bytes, 0);
}

TEST(the_cache_remembers_only_so_many_missing_files)
{
	struct debug_cache cache = {0};
	struct debug_info *found;
	char key[16];

	for (int i = 0; i <= DEBUG_CACHE_MAX_ENTRIES; i++) {
		snprintf(key, sizeof(key), "%d", i);
		assert_true(debug_cache_add(&cache, key, NULL));
	}
	assert_false(debug_cache_find(&cache, "0", &found));
	assert_true(debug_cache_find(&cache, "1", &found));
	assert_null(found);
	debug_cache_clear(&cache);
}

RUN_TESTS(cmocka_unit_test(a_function_is_found_by_its_symbol),
	  cmocka_unit_test(strings_without_an_end_are_refused),
	  cmocka_unit_test(the_cache_keeps_what_is_used_and_drops_what_is_idle),
	  cmocka_unit_test(the_cache_remembers_only_so_many_missing_files))
