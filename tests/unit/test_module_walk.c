/* A module that is loaded during a run, on a made-up kernel that names stubs as arm64's does. */
#include "unit.h"

#include "track/kernel/module_walk.h"

enum {
	FIRST = 0x10000,
	LAST = 0x10100,
	STUBS = 0x10140,
	TEXT_END = 0x11000,
};

__typeof__(modules_read) __wrap_modules_read;
__typeof__(module_stubs_read) __wrap_module_stubs_read;
__typeof__(kernel_lookup_works) __wrap_kernel_lookup_works;
__typeof__(kernel_lookup_ask) __wrap_kernel_lookup_ask;

bool __wrap_modules_read(const char *path, const struct warnings *warnings, module_listing *listing,
			 struct error *err)
{
	(void)path, (void)warnings, (void)err;
	return VEC_PUSH(listing, (struct listed_module){"made_up", FIRST, TEXT_END - FIRST});
}

struct module_stubs __wrap_module_stubs_read(const char *root, const char *name, bool is_loading)
{
	(void)root, (void)name, (void)is_loading;
	return (struct module_stubs){{STUBS}};
}

bool __wrap_kernel_lookup_works(struct kernel_lookup *lookup)
{
	return lookup;
}

bool __wrap_kernel_lookup_ask(struct kernel_lookup *lookup, uint64_t address,
			      struct kernel_answer *answer)
{
	(void)lookup;
	*answer = address < LAST ? (struct kernel_answer){"first", "made_up", address - FIRST,
							  LAST - FIRST}
				 : (struct kernel_answer){"last", "made_up", address - LAST,
							  TEXT_END - LAST};
	return address >= FIRST && address < TEXT_END;
}

TEST(call_stubs_end_the_last_function)
{
	struct survey survey = {0};
	struct error err;
	uint64_t start;
	bool is_done;

	assert_true(module_walk_survey(&(struct kernel_lookup){0}, &(struct module_history){0},
				       &survey, &is_done, &err));
	assert_int_equal(survey.segments.count, 1);
	assert_string_equal(code_segment_find(survey.segments.items[0], LAST - 1, &start), "first");
	assert_string_equal(code_segment_find(survey.segments.items[0], STUBS - 1, &start), "last");
	assert_null(code_segment_find(survey.segments.items[0], STUBS, &start));
	survey_clear(&survey);
}

RUN_TESTS(cmocka_unit_test(call_stubs_end_the_last_function))
