#include "unit.h"

#include "formats/format.h"

static char *drawn(format_writer *write_graph, const struct profile *profile)
{
	struct error err;
	AUTO(named_profile_free)
	struct named_profile *named = named_profile_new(profile, NULL, &(struct naming){0}, &err);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_true(write_graph(out, &(struct rendering){profile, .named = named}, &err));
	assert_int_equal(fclose(out), 0);
	return text;
}

TEST(a_profile_without_samples_is_still_drawn)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = profile_new(&err);
	AUTO_FREE char *svg = drawn(flame_svg_write, profile);
	AUTO_FREE char *html = drawn(flame_html_write, profile);

	assert_contains(svg, "<title>all (0 events, 0.00%)</title>");
	assert_contains(html, "\"frames\":[]");
}

TEST(the_image_wraps_long_accounts_rather_than_cut_them)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = profile_new(&err);
	char reason[] = "a reason that takes many words to give, number ?";

	for (int digit = '1'; digit <= '6'; digit++) {
		reason[sizeof(reason) - 2] = (char)digit;
		profile_add_loss(profile, reason, 1);
	}
	profile->accounts.seen = 6;
	profile->accounts.frames = profile->accounts.unknown_frames = 9;

	AUTO_FREE char *svg = drawn(flame_svg_write, profile);

	assert_contains(svg, " </text>\n<text");
	assert_contains(svg, "9 of 9 frames unnamed</text>");
}

RUN_TESTS(cmocka_unit_test(a_profile_without_samples_is_still_drawn),
	  cmocka_unit_test(the_image_wraps_long_accounts_rather_than_cut_them))
