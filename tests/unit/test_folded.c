#include "profile/functions.h"
#include "saved_profiles.h"
#include "unit.h"
#include "util/basics.h"
#include "util/text.h"

#include <regex.h>

#define ROUNDS 300

static uint64_t total_of(const struct profile *profile)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		total += profile_values(profile, i).weight;
	return total;
}

static void assert_printable(const char *text)
{
	AUTO_FREE char *printable = strdup(text);

	text_make_printable(printable);
	assert_string_equal(text, printable);
}

/* Gives the sum of the counts. */
static uint64_t check_lines(char *folded, const regex_t *misread)
{
	const char *previous = "";
	uint64_t total = 0;

	for (char *line; *(line = strsep(&folded, "\n"));) {
		char *space = strrchr(line, ' ');

		*space = '\0';
		total += strtoull(space + 1, NULL, 10);
		assert_printable(line);
		assert_int_equal(regexec(misread, line, 0, NULL, 0), REG_NOMATCH);
		assert_true(strcmp(previous, line) < 0);
		previous = line;
	}
	assert_null(folded);
	return total;
}

TEST(any_names_give_safe_sorted_distinct_lines_that_add_up)
{
	regex_t misread;

	/* A comment, an empty frame, a blank at either end, or a second count. */
	assert_int_equal(regcomp(&misread, "^[#; ]|;;|[; ]$| [0-9]+(\\.[0-9]*)?$", REG_EXTENDED),
			 0);
	for (uint64_t seed = 3, round = 0; round < ROUNDS; round++) {
		AUTO(profile_free) struct profile *profile = random_profile(&seed);
		AUTO_FREE char *folded = profile_as_folded(profile, (struct naming){0});

		assert_int_equal(check_lines(folded, &misread), total_of(profile));
	}
	regfree(&misread);
}

TEST(folded_stacks_read_back_as_they_were_written)
{
	for (uint64_t seed = 4, round = 0; round < ROUNDS; round++) {
		struct error err;
		struct naming naming = {.annotate = round % 2};
		AUTO(profile_free) struct profile *profile = random_profile(&seed);
		AUTO_FREE char *first = profile_as_folded(profile, naming);
		AUTO(profile_free)
		struct profile *read = profile_from_bytes(first, strlen(first), &err);

		assert_non_null(read);

		AUTO_FREE char *second = profile_as_folded(read, naming);

		assert_string_equal(second, first);
	}
}

static const struct function_total *row_of(const struct named_profile *named,
					   const function_totals *rows, const char *name)
{
	static const struct function_total missing;

	VEC_FOR_EACH(row, rows)
		if (equals(named->frames.items[row->frame].name, name))
			return row;
	return &missing;
}

TEST(recursion_counts_once)
{
	static const char folded[] = "main;walk;walk;walk 5\nmain;walk;leaf;walk;leaf 3\nidle 2\n";
	struct error err;
	AUTO(profile_free)
	struct profile *profile = profile_from_bytes(folded, strlen(folded), &err);
	AUTO(named_profile_free) struct named_profile *named = NULL;
	function_totals rows = {0};

	named = named_profile_new(profile, NULL, &(struct naming){0}, &err);
	assert_true(functions_rows(named, ROWS_FUNCTION, &rows, &err));

	const struct function_total walk = *row_of(named, &rows, "walk");

	assert_int_equal(walk.self, 5);
	assert_int_equal(walk.total, 8);
	assert_true(functions_callers(named, walk.frame, &rows, &err));
	assert_int_equal(row_of(named, &rows, "main")->total, 8);
	assert_int_equal(row_of(named, &rows, "walk")->total, 5);
	assert_true(functions_callees(named, walk.frame, &rows, &err));
	assert_int_equal(rows.count, 2);
	assert_int_equal(row_of(named, &rows, "leaf")->total, 3);
	VEC_FREE(&rows);
}

RUN_TESTS(cmocka_unit_test(any_names_give_safe_sorted_distinct_lines_that_add_up),
	  cmocka_unit_test(folded_stacks_read_back_as_they_were_written),
	  cmocka_unit_test(recursion_counts_once))
