#include "formats/format.h"
#include "profile/merge.h"
#include "saved_profiles.h"
#include "unit.h"
#include "util/basics.h"
#include "util/files.h"

#define ROUNDS 300
#define VERSION_1_FILE "tests/cli/profiles/version-1.pb.gz"

static void assert_same(const struct profile *got, const struct profile *wanted)
{
	const struct naming everything = {true, true, true, true};

	assert_non_null(got);

	AUTO_FREE char *got_text = profile_as_text(got);
	AUTO_FREE char *wanted_text = profile_as_text(wanted);
	AUTO_FREE char *got_folded = profile_as_folded(got, everything);
	AUTO_FREE char *wanted_folded = profile_as_folded(wanted, everything);

	assert_string_equal(got_text, wanted_text);
	assert_string_equal(got_folded, wanted_folded);
}

TEST(a_version_1_file_opens_whole)
{
	struct error err;
	size_t size = 0;
	AUTO_FREE char *bytes = file_read(VERSION_1_FILE, MIB, &size, &err);
	AUTO(profile_free) struct profile *read = profile_from_bytes(bytes, size, &err);
	AUTO(profile_free) struct profile *wanted = version_1_profile();

	assert_same(read, wanted);
}

TEST(any_profile_reads_back_whole)
{
	for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
		struct error err;
		size_t size;
		AUTO(profile_free) struct profile *written = random_profile(&seed);
		AUTO_FREE void *bytes = pprof_encode(written, &size, &err);
		AUTO(profile_free) struct profile *read = profile_from_bytes(bytes, size, &err);

		assert_same(read, written);
	}
}

TEST(a_file_cut_anywhere_is_refused)
{
	struct error err;
	size_t size;
	AUTO(profile_free) struct profile *profile = version_1_profile();
	AUTO_FREE void *bytes = pprof_encode(profile, &size, &err);

	for (size_t kept = 1; kept < size; kept++) {
		assert_null(profile_from_bytes(bytes, kept, &err));
		assert_contains(err.message, "memory");
	}
}

TEST(merging_into_an_empty_profile_copies_everything)
{
	for (uint64_t seed = 2, round = 0; round < ROUNDS; round++) {
		struct error err;
		AUTO(profile_free) struct profile *original = random_profile(&seed);
		AUTO(profile_free) struct profile *copy = profile_new(&err);

		assert_true(profile_merge(copy, original, NULL, &err));
		assert_same(copy, original);
	}
}

TEST(profiles_of_different_boots_merge_without_an_anchor)
{
	struct error err;
	AUTO(profile_free) struct profile *merged = version_1_profile();
	AUTO(profile_free) struct profile *other = version_1_profile();

	assert_true(profile_merge(merged, other, NULL, &err));
	assert_string_equal(profile_string(merged, merged->origin.anchor_name), "_stext");
	other->origin.anchor_address += MIB;
	assert_true(profile_merge(merged, other, NULL, &err));
	assert_true(profile_merge(merged, other, NULL, &err));
	assert_int_equal(merged->origin.anchor_name, 0);
	assert_int_equal(merged->origin.duration_ns, 4 * NS_PER_SECOND);
	assert_int_equal(profile_lost_events(merged), 8);
}

RUN_TESTS(cmocka_unit_test(a_version_1_file_opens_whole),
	  cmocka_unit_test(any_profile_reads_back_whole),
	  cmocka_unit_test(a_file_cut_anywhere_is_refused),
	  cmocka_unit_test(merging_into_an_empty_profile_copies_everything),
	  cmocka_unit_test(profiles_of_different_boots_merge_without_an_anchor))
