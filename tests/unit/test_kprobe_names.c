#include "unit.h"

#include "events/kprobe/targets.h"
#include "util/basics.h"

TEST(a_plain_name_finds_its_clones)
{
	assert_int_equal(kprobe_name_match("f", "f"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("f", "f.isra.0"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("f", "f.constprop.0.isra.0"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("f", "f.llvm.1234567890123456789"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("f", "f.part.0.constprop.0"), KPROBE_PART);
	assert_int_equal(kprobe_name_match("f", "ff"), KPROBE_NO_MATCH);
	assert_int_equal(kprobe_name_match("f", "ff.isra.0"), KPROBE_NO_MATCH);
}

TEST(a_glob_is_about_the_name_in_the_source)
{
	assert_int_equal(kprobe_name_match("*_read", "vfs_read.isra.0"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("vfs_[rw]*", "vfs_write"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("*0", "f.isra.0"), KPROBE_NO_MATCH);
}

TEST(a_suffix_can_be_asked_for)
{
	assert_int_equal(kprobe_name_match("f.part.0", "f.part.0"), KPROBE_ENTRY);
	assert_int_equal(kprobe_name_match("f.part.0", "f"), KPROBE_NO_MATCH);
}

TEST(cold_code_and_padding_never_match)
{
	static const char *const patterns[] = {"f", "*", "*f*", "*.*", "f.cold", "__pfx_f"};
	static const char *const symbols[] = {"f.cold", "f.isra.0.cold", "f.cold.1", "__pfx_f",
					      "__cfi_f"};

	for (size_t p = 0; p < ARRAY_SIZE(patterns); p++)
		for (size_t s = 0; s < ARRAY_SIZE(symbols); s++)
			assert_int_equal(kprobe_name_match(patterns[p], symbols[s]),
					 KPROBE_NO_MATCH);
}

RUN_TESTS(cmocka_unit_test(a_plain_name_finds_its_clones),
	  cmocka_unit_test(a_glob_is_about_the_name_in_the_source),
	  cmocka_unit_test(a_suffix_can_be_asked_for),
	  cmocka_unit_test(cold_code_and_padding_never_match))
