#include "unit.h"

#include "cli/top/history.h"

/* One event for each of `count` threads, numbered from `first`. */
static void add_window(struct history *history, int first, int count,
		       const struct warnings *warnings)
{
	struct error err;
	struct profile *window = profile_new(&err);
	struct profile_sample sample = {0};

	sample.event = profile_add_event(
		window, &(struct profile_event){.name = profile_add_string(window, "cpu")});
	for (int32_t tid = first; tid < first + count; tid++) {
		sample.labels[LABEL_TID] = label_from_number(tid);
		profile_add_sample(window, &sample, (struct sample_values){1, 1});
	}
	window->accounts.seen = window->accounts.recorded = (uint64_t)count;
	assert_true(history_add(history, window, warnings, &err));
}

static uint64_t events_in(const struct history *history, enum history_span span)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = history_profile(history, span, &err);
	uint64_t sum = 0;

	assert_non_null(profile);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		sum += profile_values(profile, i).weight;
	assert_int_equal(sum, profile->accounts.seen);
	return sum;
}

TEST(recent_is_the_last_ten_windows_and_whole_is_all)
{
	struct history history = {0};

	assert_int_equal(events_in(&history, SPAN_WHOLE), 0);
	for (int size = 1; size <= 25; size++)
		add_window(&history, 0, size, NULL);
	assert_int_equal(events_in(&history, SPAN_RECENT), (16 + 25) * 10 / 2);
	assert_int_equal(events_in(&history, SPAN_WHOLE), (1 + 25) * 25 / 2);
	history_clear(&history);
}

TEST(past_the_limit_the_whole_starts_again_and_says_so)
{
	struct history history = {0};
	struct notices notices = {0};
	const struct warnings warnings = {notices_add, &notices};

	add_window(&history, 0, HISTORY_MOST_STACKS + 1, &warnings);
	assert_int_equal(notices.count, 0);
	add_window(&history, 0, 7, &warnings);
	assert_int_equal(events_in(&history, SPAN_WHOLE), 7);
	assert_contains(notices.messages[0], "passed 250,000 distinct stacks");
	history_clear(&history);
}

TEST(notices_keep_the_latest_once_and_count_the_rest)
{
	struct notices notices = {0};
	const struct warnings warnings = {notices_add, &notices};

	for (int i = 0; i < 2 * (NOTICES_KEPT + 5); i++)
		warnings_add(&warnings, "number %d", i / 2);
	assert_int_equal(notices.count, NOTICES_KEPT);
	assert_int_equal(notices.forgotten, 5);
	assert_string_equal(notices.messages[0], "number 5");
}

RUN_TESTS(cmocka_unit_test(recent_is_the_last_ten_windows_and_whole_is_all),
	  cmocka_unit_test(past_the_limit_the_whole_starts_again_and_says_so),
	  cmocka_unit_test(notices_keep_the_latest_once_and_count_the_rest))
