/* The lifetimes of generated code and of modules, in the orders that a live kernel rarely shows. */
#include "unit.h"

#include "resolve/kernel/ksymbol.h"
#include "resolve/kernel/module_history.h"
#include "util/basics.h"

#include <stdio.h>

#define PLACE 0x1000
#define INIT_PLACE 0x8000
#define SIZE 0x40
#define NOTHING "[nothing]"
#define AMBIGUOUS "[ambiguous]"

static struct segment_map map;
static struct ksymbol_history generated;
static struct module_history modules;
static struct survey survey;
static struct error err;

static int start_afresh(void **state __attribute__((unused)))
{
	segment_map_clear(&map, code_segment_free);
	module_history_clear(&modules);
	generated = (struct ksymbol_history){.map = &map};
	modules = (struct module_history){.map = &map};
	return 0;
}

/* A function's name, or the owner of a segment without one. */
static const char *name_at(uint64_t address, uint64_t first, uint64_t last)
{
	struct claim_match match = segment_map_find(&map, address, first, last);
	uint64_t start;

	if (!match.claim)
		return match.ambiguous ? AMBIGUOUS : NOTHING;

	const struct code_segment *segment = match.claim->payload;
	const char *name = code_segment_find(segment, address, &start);

	return name ? name : segment->owner;
}

#define assert_name(time, name) assert_string_equal(name_at(PLACE, time, time), name)

static void record(uint64_t time, uint64_t address, uint32_t length, const char *name,
		   uint16_t flags)
{
	struct {
		struct perf_event_header header;
		uint64_t address;
		uint32_t length;
		uint16_t type, flags;
		char name[64];
	} bytes = {{PERF_RECORD_KSYMBOL, 0, sizeof(bytes)}, address, length, .flags = flags};

	snprintf(bytes.name, sizeof(bytes.name), "%s", name);
	assert_true(ksymbol_apply(&generated, &bytes.header, time, &err));
}

static void load_program(uint64_t time, const char *name)
{
	record(time, PLACE, SIZE, name, 0);
}

static void unload_program(uint64_t time)
{
	record(time, PLACE, SIZE, "", PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

static void module_event(uint64_t time, const char *name, bool is_load)
{
	struct module_event event = {time, is_load};

	snprintf(event.name, sizeof(event.name), "%s", name);
	assert_true(module_history_apply(&modules, &event, &err));
}

static void see_program(const char *name, uint64_t loaded_ns)
{
	code_segments_add_function(&survey.segments, OWNER_BPF, name, (struct bound){PLACE},
				   (struct bound){PLACE + SIZE}, &err)
		->loaded_ns = loaded_ns;
}

static void see_module(const char *name, enum module_state state)
{
	struct listed_module listed = {.base = PLACE, .size = SIZE, .state = state};

	snprintf(listed.name, sizeof(listed.name), "%s", name);
	assert_true(VEC_PUSH(&survey.modules, listed));
	code_segments_add(&survey.segments, SEGMENT_MODULE, name, (struct bound){PLACE},
			  (struct bound){PLACE + SIZE}, NULL, &err);
	if (state == MODULE_LOADING)
		code_segments_add(&survey.segments, SEGMENT_MODULE_INIT, name,
				  (struct bound){INIT_PLACE}, (struct bound){INIT_PLACE + SIZE},
				  NULL, &err);
}

static void finish_survey(uint64_t began, uint64_t ended)
{
	survey.began_ns = began;
	survey.ended_ns = ended;
	assert_true(generated.in_step || ksymbol_adopt(&generated, &survey, &err));
	assert_true(module_history_adopt(&modules, &survey, &err));
	assert_false(module_history_needs_survey(&modules));
	survey_clear(&survey);
}

TEST(a_program_is_named_as_of_its_time)
{
	finish_survey(1, 2);
	load_program(10, "first");
	unload_program(20);
	load_program(30, "second");
	assert_name(9, NOTHING);
	assert_name(19, "first");
	assert_name(20, NOTHING);
	assert_name(30, "second");
	assert_string_equal(name_at(PLACE, 19, 30), AMBIGUOUS);
	assert_string_equal(name_at(PLACE + SIZE, 30, 30), NOTHING);
}

TEST(a_record_without_a_length_is_ignored)
{
	finish_survey(1, 2);
	load_program(10, "first");
	record(20, PLACE, 0, "interpreted", 0);
	assert_name(20, "first");
}

TEST(a_late_record_does_not_end_the_next_program)
{
	finish_survey(1, 2);
	load_program(10, "first");
	load_program(30, "second");
	unload_program(20);
	assert_name(25, NOTHING);
	assert_name(40, "second");
}

TEST(a_program_that_went_during_the_survey_is_gone)
{
	see_program("first", 0);
	finish_survey(10, 20);
	unload_program(15);
	assert_name(25, NOTHING);
}

TEST(nothing_is_named_between_a_loss_and_the_next_survey)
{
	finish_survey(1, 2);
	load_program(10, "twin");
	ksymbol_lose(&generated, 20);
	load_program(25, "unloaded_unseen");
	see_program("twin", 28);
	finish_survey(30, 40);
	assert_name(20, "twin");
	assert_name(26, NOTHING);
	assert_name(40, "twin");
}

TEST(a_program_that_outlived_a_loss_is_named_through_it)
{
	finish_survey(1, 2);
	load_program(10, "resident");
	ksymbol_lose(&generated, 20);
	see_program("resident", 9);
	finish_survey(30, 40);
	assert_string_equal(name_at(PLACE, 10, 50), "resident");
}

TEST(a_module_is_named_from_its_load_to_its_removal)
{
	finish_survey(1, 2);
	module_event(10, "brd", true);
	assert_true(module_history_needs_survey(&modules));
	see_module("brd", MODULE_LIVE);
	finish_survey(15, 16);
	module_event(20, "brd", false);
	module_event(30, "dummy", true);
	see_module("dummy", MODULE_LIVE);
	finish_survey(35, 36);
	assert_string_equal(name_at(PLACE, 10, 19), "brd");
	assert_name(25, NOTHING);
	assert_name(30, "dummy");
	segment_map_forget(&map, 30, code_segment_free);
	assert_int_equal(map.count, 1);
}

TEST(a_module_that_went_unread_does_not_get_its_successors_name)
{
	finish_survey(1, 2);
	module_event(10, "brd", true);
	module_event(20, "brd", false);
	assert_false(module_history_needs_survey(&modules));
	module_event(30, "dummy", true);
	see_module("dummy", MODULE_LIVE);
	finish_survey(35, 36);
	assert_name(15, NOTHING);
}

TEST(a_module_that_is_still_listed_after_its_last_event_is_gone)
{
	module_event(5, "brd", false);
	see_module("brd", MODULE_UNLOADING);
	finish_survey(10, 11);
	assert_name(20, NOTHING);
}

TEST(an_event_with_an_unreadable_name_ends_every_module)
{
	see_module("brd", MODULE_LIVE);
	finish_survey(1, 2);
	module_event(20, "?", false);
	assert_true(module_history_needs_survey(&modules));
	assert_name(19, "brd");
	assert_name(20, NOTHING);
}

TEST(init_text_ends_when_other_code_or_the_listing_says_so)
{
	see_module("brd", MODULE_LOADING);
	finish_survey(1, 2);
	record(10, INIT_PLACE + 1, 1, "squatter", 0);
	assert_string_equal(name_at(INIT_PLACE, 2, 9), "brd");
	assert_string_equal(name_at(INIT_PLACE, 10, 10), NOTHING);

	see_module("brd", MODULE_LOADING);
	finish_survey(20, 21);
	see_module("brd", MODULE_LIVE);
	module_history_check(&modules, &survey.modules, 30);
	survey_clear(&survey);
	assert_false(module_history_has_loading(&modules));
	assert_string_equal(name_at(INIT_PLACE, 20, 29), "brd");
	assert_string_equal(name_at(INIT_PLACE, 30, 30), NOTHING);
	assert_string_equal(name_at(PLACE, 2, 40), "brd");
}

#define AFRESH(test) cmocka_unit_test_setup_teardown(test, start_afresh, start_afresh)

RUN_TESTS(AFRESH(a_program_is_named_as_of_its_time), AFRESH(a_record_without_a_length_is_ignored),
	  AFRESH(a_late_record_does_not_end_the_next_program),
	  AFRESH(a_program_that_went_during_the_survey_is_gone),
	  AFRESH(nothing_is_named_between_a_loss_and_the_next_survey),
	  AFRESH(a_program_that_outlived_a_loss_is_named_through_it),
	  AFRESH(a_module_is_named_from_its_load_to_its_removal),
	  AFRESH(a_module_that_went_unread_does_not_get_its_successors_name),
	  AFRESH(a_module_that_is_still_listed_after_its_last_event_is_gone),
	  AFRESH(an_event_with_an_unreadable_name_ends_every_module),
	  AFRESH(init_text_ends_when_other_code_or_the_listing_says_so))
