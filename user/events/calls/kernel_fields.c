#include "events/calls/kernel_fields.h"

#include "events/calls/call_format.h"
#include "events/event_fields.h"
#include "util/basics.h"

#define NAMES_IN_WARNINGS 3

/* What the functions return, taken together. */
struct results {
	struct event_field first; /* only its place and meaning */
	size_t count;
	bool differ, has_pointers;
};

static void note_result(struct results *results, const struct event_field *ret,
			struct function_use *use)
{
	if (ret->refusal)
		return;
	use->ret_is_signed = ret->place.is_signed;
	use->ret_unused_bits = CHAR_BIT * (sizeof(uint64_t) - ret->place.size);
	if (!results->count++)
		results->first = *ret;
	/* Two enums have different names for their values. */
	else if (ret->constants.count || results->first.constants.count ||
		 ret->meaning != results->first.meaning ||
		 memcmp(&ret->place, &results->first.place, sizeof(ret->place)) != 0)
		results->differ = true;
	results->has_pointers |= field_is_address(ret);
}

static bool survey_results(struct prototypes *types, const struct kprobe_targets *targets,
			   struct function_use *uses, struct results *results, struct error *err)
{
	for (size_t i = 0; i < targets->functions.count; i++) {
		AUTO(event_format_free)
		struct event_format *format =
			prototypes_format(types, "", &targets->functions.items[i], NULL, err);

		if (!format)
			return false;
		note_result(results, event_format_find(format, "ret"), &uses[i]);
	}
	return true;
}

/* Every address of the kernel is negative, but only those of ERR_PTR() are to be below zero. */
static void order_pointers_above_errors(struct field_program *program)
{
	const int64_t lowest_error = -LARGEST_ERRNO;

	for (size_t i = 0; i < program->test_count; i++) {
		struct field_test *test = &program->tests[i];

		if (test->place.source != FIELD_INTEGER || test->place.offset != RET_OFFSET ||
		    test->place.size != sizeof(uint64_t) || !test->place.is_signed)
			continue;

		int64_t low = (int64_t)test->range.low;
		int64_t high = (int64_t)(test->range.low + test->range.span);

		if (low == INT64_MIN && high >= lowest_error && high != INT64_MAX)
			low = lowest_error;
		else if (high == INT64_MAX && low >= lowest_error)
			high = lowest_error - 1;
		test->range.low = (uint64_t)low;
		test->range.span = (uint64_t)high - (uint64_t)low;
	}
}

struct event_fields *kernel_fields_compile(const struct event_search *search, const char *spec,
					   const struct kprobe_targets *targets,
					   struct function_use *uses)
{
	AUTO(prototypes_free) struct prototypes *types = prototypes_open(targets, search->err);
	AUTO(event_fields_free) struct event_fields *chosen = NULL;
	struct name_list left_out = {.limit = NAMES_IN_WARNINGS};
	struct results results = {0};
	struct error first_error, *err = &first_error;

	if (!types || !survey_results(types, targets, uses, &results, search->err))
		return NULL;

	/* BPF widens each function's result by its own type. */
	struct event_field any_ret = {"ret", "long", field_in_word(RET_OFFSET, sizeof(long), true),
				      results.has_pointers ? MEANS_ADDRESS_OR_ERRNO : MEANS_ERRNO};

	for (size_t i = 0; i < targets->functions.count; i++, err = search->err) {
		const struct kprobe_target *target = &targets->functions.items[i];
		AUTO(event_fields_free)
		struct event_fields *own = event_fields_compile(
			search->request,
			prototypes_format(types, spec, target, results.differ ? &any_ret : NULL,
					  err),
			err);

		if (own && !chosen)
			chosen = TAKE(own);
		else if (!own || !event_fields_equal(own, chosen))
			uses[i].is_left_out = true;
		if (uses[i].is_left_out)
			name_list_add(&left_out, target->name);
	}
	if (!chosen) {
		*search->err = first_error;
		return NULL;
	}
	if (left_out.count)
		warnings_add(search->warnings,
			     "left out %zu of the %zu functions of '%s', which lack a field of "
			     "--where, --weight or --split, or have it elsewhere: %s",
			     left_out.count, targets->functions.count, spec,
			     name_list_finish(&left_out));
	if (results.has_pointers)
		order_pointers_above_errors(&chosen->program);
	return TAKE(chosen);
}
