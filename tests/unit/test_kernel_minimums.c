#include "unit.h"

#include "arch/arch.h"
#include "collect/diagnosis/kernel_minimums.h"
#include "events/events.h"
#include "util/basics.h"

static const struct event_kind *kind_with(const char *syntax)
{
	for (const struct event_kind *const *kind = event_kinds; *kind; kind++)
		if (!strcmp((*kind)->syntax, syntax))
			return *kind;
	fail_msg("no kind is '%s'", syntax);
	return NULL;
}

TEST(releases_are_compared_by_their_numbers)
{
	static const struct {
		const char *minimum, *release;
		bool is_too_old;
	} cases[] = {
		{"5.18", "5.15.0-91-generic", true},
		{"5.18", "5.4.0", true},
		{"5.18", "5.18.0", false},
		{"6.10", "6.1.0-41-amd64", true},
		{"6.1", "6.1.0-41-amd64", false},
		{"6.1", "6.0.19", true},
		{"6.0", "6.0.0", false},
		{"6.2", "6.12.57+deb12", false},
		{"6.10", "10.0.0", false},
		{NULL, "2.6.32", false},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = {.message = "refused"};

		minimum_explain("it", cases[i].minimum, cases[i].release, &err);
		assert_int_equal(strcmp(err.message, "refused") != 0, cases[i].is_too_old);
	}
}

TEST(a_run_names_its_part_that_needs_the_newest_kernel)
{
	struct event events[] = {{kind_with("cpu"), "cpu"},
				 {kind_with("kmem-live"), "kmem-live"},
				 {kind_with("off-cpu"), "off-cpu"}};
	struct collect_config config = {.events = {.items = events, .count = ARRAY_SIZE(events)}};
	struct error err = {.message = "refused"};

	minimum_explain_run(&config, "6.1.0", &err);
	assert_string_equal(err.message, "refused");
	/* A second explanation adds nothing. */
	for (int i = 0; i < 2; i++) {
		minimum_explain_run(&config, "5.15.0", &err);
		assert_string_equal(
			err.message,
			"refused; kmem-live needs Linux 6.1 or later, and this is 5.15.0");
	}

	config.events.count = 1;
	err = (struct error){.message = "refused"};
	minimum_explain_run(&config, arch_native()->needs_linux, &err);
	assert_string_equal(err.message, "refused");
	config.during = "syscall:read";
	minimum_explain_run(&config, "5.19.0", &err);
	assert_contains(err.message, "needs Linux 6.0 or later");
}

RUN_TESTS(cmocka_unit_test(releases_are_compared_by_their_numbers),
	  cmocka_unit_test(a_run_names_its_part_that_needs_the_newest_kernel))
