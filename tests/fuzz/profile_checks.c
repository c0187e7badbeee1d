#include "fuzz.h"

#include "formats/format.h"
#include "profile/cut.h"
#include "profile/merge.h"
#include "profile/profile_times.h"

static struct profile *read_profile(const void *data, size_t size, bool skips_stacks,
				    struct error *err)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	AUTO(input_close) struct input *input = input_from_fd(file.fd, "input", err);

	return input ? profile_read(input, &(struct read_options){.skips_stacks = skips_stacks},
				    err)
		     : NULL;
}

/* Gives the folded stacks. With `everything`, the other formats are drawn after them. */
static char *draw(const struct profile *profile, bool everything)
{
	const struct naming naming = {true, true, true, true};
	struct error err;
	AUTO(named_profile_free)
	struct named_profile *named = named_profile_new(profile, NULL, &naming, &err);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	struct rendering rendering = {profile, .named = named, .on_terminal = true};

	REQUIRE(named && out && folded_write(out, &rendering, &err) && fputc('\0', out) == 0);
	REQUIRE(!everything ||
		(text_table_write(out, &rendering, &err) &&
		 flame_svg_write(out, &rendering, &err) &&
		 flame_html_write(out, &rendering, &err) && stats_write(out, &rendering, &err)));
	for (rendering.rows = ROWS_THREAD; everything && rendering.rows <= ROWS_MODULE;
	     rendering.rows++)
		REQUIRE(text_table_write(out, &rendering, &err));
	REQUIRE(fclose(out) == 0);
	return text;
}

static void check_same_stacks(const struct profile *copy, const char *folded)
{
	AUTO_FREE char *again = draw(copy, false);

	REQUIRE(equals(again, folded));
}

/* pprof's values are signed, so a larger one does not come back. */
static bool fits_pprof(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		if (profile_values(profile, i).weight > INT64_MAX)
			return false;
	return true;
}

/* Of a merge of the profile with itself, which spells out its windows. */
static uint64_t weight_in(const struct profile *profile, struct unix_span range)
{
	struct error err;
	AUTO(profile_free) struct profile *part = profile_new(&err);

	REQUIRE(part && profile_merge(part, profile, NULL, &err) &&
		profile_merge(part, profile, NULL, &err));
	if (!profile_can_be_cut(part))
		return range.from_ns ? 0 : profile_weight(part);
	REQUIRE(timeline_limit(&part->timeline, part->timeline.bytes / 2) &&
		profile_cut(&part, range, &(struct cut_outcome){0}, &err));
	return part ? profile_weight(part) : 0;
}

static void check_halves(const struct profile *profile)
{
	struct unix_span extent = timeline_extent(profile);
	uint64_t middle = extent.from_ns / 2 + extent.until_ns / 2 + 1;
	uint64_t before = weight_in(profile, (struct unix_span){0, middle});
	uint64_t after = weight_in(profile, (struct unix_span){middle, UINT64_MAX});

	REQUIRE(profile_weight(profile) >= INT64_MAX ||
		before + after == 2 * profile_weight(profile));
}

void fuzz_profile(const uint8_t *data, size_t size)
{
	struct error err = {0};
	AUTO(profile_free) struct profile *profile = read_profile(data, size, false, &err);

	REQUIRE(profile || *err.message);
	profile_free(read_profile(data, size, true, &err));
	if (!profile)
		return;

	AUTO_FREE char *folded = draw(profile, true);
	AUTO(profile_free) struct profile *merged = profile_new(&err);

	REQUIRE(merged && profile_merge(merged, profile, NULL, &err));
	check_same_stacks(merged, folded);
	check_halves(profile);
	if (!fits_pprof(profile))
		return;

	AUTO_FREE void *stored = pprof_encode(profile, &size, &err);
	AUTO(profile_free)
	struct profile *restored = stored ? read_profile(stored, size, false, &err) : NULL;

	REQUIRE(restored);
	check_same_stacks(restored, folded);
}
