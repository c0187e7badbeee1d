#include "unit.h"

#include "profile/description.h"
#include "profile/merge.h"
#include "util/text.h"

static size_t depth_of(const struct profile *profile, stack_id stack)
{
	size_t depth;

	profile_stack(profile, stack, &depth);
	return depth;
}

TEST(a_truncation_marker_goes_with_the_part_that_was_cut)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = profile_new(&err);
	location_id cut = profile_add_marker(profile, PROFILE_TRUNCATED);
	location_id user =
		profile_add_location(profile, &(struct profile_location){1, .kind = CODE_USER});
	location_id kernel =
		profile_add_location(profile, &(struct profile_location){2, .kind = CODE_BPF});
	struct profile_sample sample = {0};

	profile_split_stack(profile, (location_id[]){cut, user, cut, kernel, kernel}, 5, &sample);
	assert_int_equal(depth_of(profile, sample.parts[PART_USER]), 2);
	assert_int_equal(depth_of(profile, sample.parts[PART_KERNEL]), 3);
}

TEST(merging_adds_hits_and_weight_and_every_account)
{
	struct error err;
	AUTO(profile_free) struct profile *part = profile_new(&err);
	AUTO(profile_free) struct profile *sum = profile_new(&err);
	struct profile_sample sample = {
		profile_add_event(part, &(struct profile_event){.has_hits = true})};

	profile_add_sample(part, &sample, (struct sample_values){.weight = 700, .hits = 3});
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		part->accounts.counts[account] = account + 1;
	for (int i = 0; i < 2; i++)
		assert_true(profile_merge(sum, part, NULL, &err));
	assert_int_equal(profile_sample_count(sum), 1);
	assert_int_equal(profile_values(sum, 0).weight, 1400);
	assert_int_equal(profile_values(sum, 0).hits, 6);
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		assert_int_equal(sum->accounts.counts[account], 2 * (account + 1));
}

static void keep(void *text, const char *message)
{
	text_append(text, DESCRIPTION_SIZE, "\n", "%s", message);
}

TEST(late_ticks_are_warned_of_above_five_percent)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = profile_new(&err);
	char said[DESCRIPTION_SIZE] = "";

	profile->accounts = (struct profile_accounts){.seen = 20000, .late_ticks = 1000};
	profile_warn_of_gaps(profile, &(struct warnings){keep, said});
	assert_string_equal(said, "");
	profile->accounts.late_ticks++;
	profile_warn_of_gaps(profile, &(struct warnings){keep, said});
	assert_contains(said, "1,001 clock ticks never fired");
}

RUN_TESTS(cmocka_unit_test(a_truncation_marker_goes_with_the_part_that_was_cut),
	  cmocka_unit_test(merging_adds_hits_and_weight_and_every_account),
	  cmocka_unit_test(late_ticks_are_warned_of_above_five_percent))
