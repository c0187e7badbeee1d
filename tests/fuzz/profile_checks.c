#include "fuzz.h"

#include "formats/format.h"
#include "profile/merge.h"

static struct profile *read_profile(const void *data, size_t size, struct error *err)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	AUTO(input_close) struct input *input = input_from_fd(file.fd, "input", err);

	return input ? profile_read(input, &(struct read_options){0}, err) : NULL;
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

void fuzz_profile(const uint8_t *data, size_t size)
{
	struct error err = {0};
	AUTO(profile_free) struct profile *profile = read_profile(data, size, &err);

	REQUIRE(profile || *err.message);
	if (!profile)
		return;

	AUTO_FREE char *folded = draw(profile, true);
	AUTO(profile_free) struct profile *merged = profile_new(&err);

	REQUIRE(merged && profile_merge(merged, profile, NULL, &err));
	check_same_stacks(merged, folded);
	if (!fits_pprof(profile))
		return;

	AUTO_FREE void *stored = pprof_encode(profile, &size, &err);
	AUTO(profile_free)
	struct profile *restored = stored ? read_profile(stored, size, &err) : NULL;

	REQUIRE(restored);
	check_same_stacks(restored, folded);
}
