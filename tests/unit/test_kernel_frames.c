/* Which frames of a kernel stack are return addresses, on a kernel with no padding. */
#include "unit.h"

#include "track/kernel/kernel_code.h"
#include "track/kernel/kernel_watch.h"
#include "util/basics.h"

enum {
	CALLER = 0x1000,
	NEIGHBOUR = 0x1040,
	TARGET = 0x1080,
	THUNK = 0x10c0,
	ENTRY = 0x1100,
	RETURN_THUNK = 0x1140,
	SAFE_RETURN = 0x1180,
	RETURN_TRAMPOLINE = 0x11c0,
};
#define FUNCTION_SIZE 0x40

static struct kernel_view view;

/* These three stand in for the watch of the running kernel. */
__typeof__(kernel_watch_open) __wrap_kernel_watch_open;
__typeof__(kernel_watch_close) __wrap_kernel_watch_close;
__typeof__(kernel_watch_view) __wrap_kernel_watch_view;

struct kernel_watch *__wrap_kernel_watch_open(const struct code_watch_setup *setup,
					      struct error *err)
{
	static const char *const names[] = {"caller",
					    "neighbour",
					    "target",
					    "__x86_indirect_thunk_r11",
					    "asm_sysvec_apic_timer_interrupt",
					    "srso_return_thunk",
					    "srso_safe_ret",
					    "return_to_handler"};
	code_segments segments = {0};

	(void)setup;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct bound start = {CALLER + i * FUNCTION_SIZE, "test"};
		struct bound end = {start.address + FUNCTION_SIZE, "test"};

		assert_non_null(code_segments_add_function(&segments, OWNER_KERNEL, names[i], start,
							   end, err));
		segments.items[i]->kind = SEGMENT_CORE;
		view.core_text = segments.items[i]; /* the last one, which is the trampoline */
		assert_true(code_segment_claim(&segments.items[i], 0, &view.map, err));
	}
	code_segments_clear(&segments);
	assert_true(markers_note(&view.markers, "_stext", CALLER));
	return (struct kernel_watch *)&view;
}

void __wrap_kernel_watch_close(struct kernel_watch *watch)
{
	(void)watch;
	segment_map_clear(&view.map, code_segment_free);
	markers_clear(&view.markers);
}

const struct kernel_view *__wrap_kernel_watch_view(const struct kernel_watch *watch)
{
	return (const struct kernel_view *)watch;
}

/* Leaf first, as the kernel gives them. */
static void assert_outermost(const char *name, const uint64_t *addresses, size_t depth)
{
	struct error err;
	AUTO(profile_free) struct profile *profile = profile_new(&err);
	struct kernel_code *code = kernel_code_open(NULL, &err);
	location_id locations[3];

	kernel_code_use_profile(code, profile);
	kernel_code_name(code, &(struct raw_stack){addresses, depth, true, 1, 1}, locations);
	kernel_code_close(code);
	assert_string_equal(
		profile_string(profile, profile_location(profile, locations[depth - 1])->function),
		name);
}

TEST(a_call_that_ends_a_function_belongs_to_it)
{
	assert_outermost("neighbour", (uint64_t[]){CALLER + 8, TARGET}, 2);
}

TEST(an_interrupted_instruction_is_exact)
{
	assert_outermost("target", (uint64_t[]){CALLER + 8, ENTRY + 8, TARGET}, 3);
}

TEST(the_address_that_a_retpoline_will_jump_to_names_its_target)
{
	assert_outermost("target", (uint64_t[]){THUNK + 10, TARGET}, 2);
	assert_outermost("target", (uint64_t[]){ENTRY + 8, THUNK + 10, TARGET}, 3);
	assert_outermost("target", (uint64_t[]){RETURN_THUNK, TARGET}, 2);
	assert_outermost("target", (uint64_t[]){SAFE_RETURN, TARGET}, 2);
}

TEST(the_caller_of_a_retpoline_is_still_a_return_address)
{
	assert_outermost("caller", (uint64_t[]){THUNK, NEIGHBOUR - 1}, 2);
	assert_outermost("caller", (uint64_t[]){THUNK + 10, TARGET, NEIGHBOUR}, 3);
}

TEST(a_return_trampoline_names_neither_itself_nor_the_function_before_it)
{
	assert_outermost("[unknown]", (uint64_t[]){TARGET, RETURN_TRAMPOLINE}, 2);
	assert_outermost("return_to_handler", (uint64_t[]){ENTRY + 8, RETURN_TRAMPOLINE}, 2);
}

RUN_TESTS(cmocka_unit_test(a_return_trampoline_names_neither_itself_nor_the_function_before_it),
	  cmocka_unit_test(a_call_that_ends_a_function_belongs_to_it),
	  cmocka_unit_test(an_interrupted_instruction_is_exact),
	  cmocka_unit_test(the_address_that_a_retpoline_will_jump_to_names_its_target),
	  cmocka_unit_test(the_caller_of_a_retpoline_is_still_a_return_address))
