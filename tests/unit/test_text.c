#include "unit.h"

#include "util/basics.h"
#include "util/line_reader.h"
#include "util/text.h"

static void assert_shown_as(const char *name, const char *wanted)
{
	AUTO_FREE char *copy = strdup(name);

	text_make_printable(copy);
	assert_string_equal(copy, wanted);
}

TEST(names_become_plain_text)
{
	assert_shown_as("caf\xc3\xa9 \xf0\x9f\x94\xa5", "caf\xc3\xa9 \xf0\x9f\x94\xa5");
	assert_shown_as("a\n\033[2Jb\x7f", "a??[2Jb?");
	assert_shown_as("cut \xe2\x82", "cut ??");
	assert_shown_as("\xc2\x9b\xe2\x80\xae", "?????");
	assert_shown_as("\xc0\xaf\xed\xa0\x80", "?????");
}

TEST(distance_counts_edits)
{
	assert_int_equal(text_distance("sched_swich", "sched_switch"), 1);
	assert_int_equal(text_distance("kitten", "sitting"), 3);
	assert_int_equal(text_distance("", "abc"), 3);
}

/* A byte at a time, so that every line crosses a read. */
static ssize_t trickle(void *source, char *buffer, size_t size, struct error *err)
{
	const char **rest = source;

	(void)size;
	(void)err;
	if (!**rest)
		return 0;
	*buffer = *(*rest)++;
	return 1;
}

TEST(untidy_lines_read_clean)
{
	const char *text = "\xef\xbb\xbfone \r\n\r\n \t\ntwo";
	struct error err;
	AUTO(line_reader_close)
	struct line_reader *lines =
		line_reader_from_fn(trickle, &text, "x", (struct line_limits){16, MIB}, &err);
	struct line line;

	assert_true(line_reader_next(lines, &line));
	assert_string_equal(line.text, "one");
	assert_false(line.unterminated);
	assert_true(line_reader_next(lines, &line));
	assert_string_equal(line.text, "two");
	assert_true(line.unterminated && line.number == 4);
	assert_false(line_reader_next(lines, &line));
	assert_true(line_reader_finish(lines, &err));
}

TEST(a_long_line_is_refused_at_the_limit)
{
	const char *text = "ok\n0123456789 and more";
	struct error err;
	AUTO(line_reader_close)
	struct line_reader *lines =
		line_reader_from_fn(trickle, &text, "x", (struct line_limits){9, MIB}, &err);
	struct line line;

	assert_true(line_reader_next(lines, &line));
	assert_false(line_reader_next(lines, &line));
	assert_false(line_reader_finish(lines, &err));
	assert_contains(err.message, "x:2: the line is longer");
	assert_string_equal(text, " and more");
}

RUN_TESTS(cmocka_unit_test(names_become_plain_text), cmocka_unit_test(distance_counts_edits),
	  cmocka_unit_test(untidy_lines_read_clean),
	  cmocka_unit_test(a_long_line_is_refused_at_the_limit))
